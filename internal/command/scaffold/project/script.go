package project

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// findings are what some recipes say.
type findings struct {
	programs []Program
	builds   []imageBuild
	byKo     []*Recipe
	folders  []string // that mkdir makes
}

// shell reads commands, and notes what they would build.
type shell struct {
	project *Project
	effort  *effort
	found   *findings
	// file is the recipe that has the commands, and dir the folder on this host that they would run in.
	file, dir string
	// makeDir is the folder of the Makefile that the commands come from, if any.
	makeDir string
	// env has the variables that were set since those of the image, if the commands run in one.
	env   map[string]string
	image variables
	// followsMake is not set where every rule is read anyway.
	followsMake bool
	// depth counts the scripts and the calls of make that led here.
	depth int
}

func (s *shell) valueOf(name string) string {
	if value, isSet := s.env[name]; isSet {
		return value
	}
	return s.image.valueOf(name)
}

func (s *shell) set(name, value string) {
	s.project.noteVariable(name, value)
	s.env[name] = value
}

func (s shell) read(script string) {
	parsed, err := s.parse(script)
	if err != nil {
		return // it says nothing that can be relied on
	}
	s.env = maps.Clone(s.env)
	if s.env == nil {
		s.env = map[string]string{}
	}
	syntax.Walk(parsed, s.visit)
}

func (s *shell) visit(node syntax.Node) bool {
	if !s.effort.spend(0) {
		return false
	}
	switch node := node.(type) {
	case *syntax.Subshell:
		inner := *s
		inner.visitAll(node.Stmts)
	case *syntax.ForClause:
		loop, isList := node.Loop.(*syntax.WordIter)
		if !isList {
			return true
		}
		for _, item := range s.fields(loop.Items...) {
			if !s.effort.spend(0) {
				break
			}
			s.env[loop.Name.Value] = item
			s.visitAll(node.Do)
		}
	case *syntax.DeclClause:
		s.assign(node.Args)
	case *syntax.CallExpr:
		words := s.fields(node.Args...)
		s.assign(node.Assigns)
		s.run(words)
	case *syntax.CmdSubst:
	default:
		return true
	}
	return false
}

func (s *shell) visitAll(statements []*syntax.Stmt) {
	for _, statement := range statements {
		syntax.Walk(statement, s.visit)
	}
}

func (s *shell) assign(assignments []*syntax.Assign) {
	for _, a := range assignments {
		if a.Name != nil && a.Value != nil {
			s.set(a.Name.Value, s.literal(a.Value))
		}
	}
}

func (s *shell) run(words []string) {
	// Whatever stands before the program: env, variables that make has expanded, or a wrapper.
	start := slices.IndexFunc(words, func(word string) bool {
		name, value, isVariable := strings.Cut(word, "=")
		if isVariable {
			s.set(name, value)
		}
		return !isVariable && !slices.Contains([]string{"env", "exec", "time", "sudo", "sh", "bash"}, filepath.Base(word))
	})
	if start < 0 {
		return
	}
	program, arguments := filepath.Base(words[start]), words[start+1:]
	verb := slices.IndexFunc(arguments[:min(len(arguments), 2)], func(word string) bool { return slices.Contains([]string{"build", "bud", "install"}, word) })
	switch {
	case program == "cd" && len(arguments) == 1:
		if dir := within(s.dir, arguments[0]); exists(dir) {
			s.dir = dir
		}
	case program == "mkdir":
		s.found.folders = append(s.found.folders, slices.DeleteFunc(arguments, func(word string) bool { return !filepath.IsAbs(word) })...)
	case program == "make":
		s.make(arguments)
	case slices.Contains([]string{"go", "xx-go"}, program) && verb == 0:
		s.goBuild(arguments[1:])
	case program == "ko" && len(arguments) > 0 && slices.Contains([]string{"build", "publish"}, arguments[0]):
		s.koBuild(arguments[1:])
	case slices.Contains([]string{"docker", "podman", "buildah", "nerdctl", unknown}, program) && verb >= 0:
		s.imageBuild(arguments[verb+1:])
	case strings.HasSuffix(program, ".sh") && s.mayFollow():
		s.script(within(s.dir, words[start]), arguments)
	}
}

// mayFollow counts a script or a call of make, since they may call each other for ever.
func (s *shell) mayFollow() bool {
	if s.depth == maxDepth || s.effort.followed == maxFollowed {
		return false
	}
	s.effort.followed++
	return true
}

func (s *shell) script(file string, arguments []string) {
	inner := *s
	inner.depth++
	inner.env = maps.Clone(s.env)
	for i, argument := range arguments[:min(len(arguments), 9)] {
		inner.env[string(rune('1'+i))] = argument
	}
	inner.read(s.project.read(file))
}

func (s *shell) make(arguments []string) {
	if !s.followsMake || !s.mayFollow() {
		return
	}
	flags, rest := splitFlags(arguments, "C", "f", "j")
	inner, given := *s, map[string]string{}
	inner.dir = within(s.dir, flags.last("C"))
	inner.makeDir = inner.dir
	inner.depth++
	var targets []string
	for _, word := range rest {
		if name, value, isVariable := strings.Cut(word, "="); isVariable {
			s.project.noteVariable(name, value)
			given[name] = value
		} else {
			targets = append(targets, word)
		}
	}
	for _, line := range s.readMakefile(filepath.Join(inner.dir, "Makefile"), given).commands(targets) {
		inner.read(line)
	}
}
