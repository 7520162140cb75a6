package project

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hookproof/hookproof/internal/host/walk"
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
	// goal is the Makefile's target that the commands belong to, if any.
	goal string
	// onHost gives the place on this host of a path in the image, if the commands run in one.
	onHost func(inImage string) string
	// isUnsure is set while the commands depend on a condition, and unsure has the variables that do.
	isUnsure bool
	unsure   map[string]bool
}

// folder is where a change of folder leads on this host.
func (s *shell) folder(name string) string {
	if s.onHost != nil && filepath.IsAbs(name) {
		return cmp.Or(s.onHost(filepath.Clean(name)), name)
	}
	return within(s.dir, name)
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
	if s.isUnsure {
		s.unsure[name] = true
	}
}

// usesUnsure reports whether a command expands a variable that depends on a condition.
func (s *shell) usesUnsure(command syntax.Node) (uses bool) {
	syntax.Walk(command, func(node syntax.Node) bool {
		if variable, isVariable := node.(*syntax.ParamExp); isVariable && variable.Param != nil && s.unsure[variable.Param.Value] {
			uses = true
		}
		return len(s.unsure) > 0
	})
	return uses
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
	s.unsure = map[string]bool{}
	syntax.Walk(parsed, s.visit)
}

func (s *shell) visit(node syntax.Node) bool {
	if !s.effort.spend(0) {
		return false
	}
	wasUnsure := s.isUnsure
	defer func() { s.isUnsure = wasUnsure }()
	switch node := node.(type) {
	case *syntax.IfClause:
		for branch := node; branch != nil; branch = branch.Else {
			s.visitAll(branch.Cond)
			s.isUnsure = true
			s.visitAll(branch.Then)
		}
	case *syntax.CaseItem:
		s.isUnsure = true
		s.visitAll(node.Stmts)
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
		s.isUnsure = s.isUnsure || s.usesUnsure(node)
		s.assign(node.Args)
	case *syntax.CallExpr:
		s.isUnsure = s.isUnsure || s.usesUnsure(node)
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
		if dir := s.folder(arguments[0]); walk.Exists(dir) {
			s.dir = dir
		}
	case program == "mkdir":
		s.found.folders = append(s.found.folders, slices.DeleteFunc(arguments, func(word string) bool { return !filepath.IsAbs(word) })...)
	case program == "make":
		s.make(arguments)
	case slices.Contains([]string{"go", "xx-go"}, program) && verb == 0:
		s.goBuild(arguments[1:])
	case program == "go" && len(arguments) > 2 && arguments[0] == "-C" && arguments[2] == "build":
		s.goBuild(slices.Concat(arguments[:2], arguments[3:]))
	case program == "go" && verb == 1 && strings.HasPrefix(arguments[0], "-C="):
		s.goBuild(slices.Concat(arguments[:1], arguments[2:]))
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
	inner.dir = s.folder(flags.last("C"))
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
	inner.readLines(s.readMakefile(filepath.Join(inner.dir, "Makefile"), given).commands(targets))
}
