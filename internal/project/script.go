package project

import (
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// findings are what some recipes say.
type findings struct {
	programs []Program
	builds   []imageBuild
	byKo     []*Recipe
	folders  []string // that mkdir makes
	// steps counts the parts of commands that were read, since loops multiply.
	steps int
	// followed counts the scripts and the calls of make, which may call each other for ever.
	followed int
}

const maxFollowed = 200

// shell reads commands, and notes what they would build.
type shell struct {
	project *Project
	found   *findings
	// file is the recipe that has the commands, and dir the folder on this host that they would run in.
	file, dir string
	// makeDir is the folder of the Makefile that the commands come from, if any.
	makeDir string
	env     map[string]string
	// followsMake is not set where every rule is read anyway.
	followsMake bool
}

func (s shell) read(script string) {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), "")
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
	if s.found.steps++; s.found.steps > maxSteps {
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
			if s.found.steps > maxSteps {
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
			s.env[a.Name.Value], _ = expand.Literal(expansion(s.env), a.Value) // what cannot be expanded is empty
		}
	}
}

// expansion has no access to files, so a pattern stays as it is written.
func expansion(env map[string]string) *expand.Config {
	return &expand.Config{
		Env: expand.FuncEnviron(func(name string) string { return env[name][:min(len(env[name]), maxText/16)] }),
		CmdSubst: func(out io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(out, unknown)
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return unknown, nil },
	}
}

func (s *shell) fields(words ...*syntax.Word) []string {
	// A range in braces can stand for millions of words, and names no program.
	words = slices.DeleteFunc(slices.Clone(words), func(word *syntax.Word) bool {
		return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
			literal, isLiteral := part.(*syntax.Lit)
			return isLiteral && strings.Contains(literal.Value, "{")
		})
	})
	fields, _ := expand.Fields(expansion(s.env), words...) // what cannot be expanded is no command
	for i, field := range fields {
		fields[i] = strings.ReplaceAll(field, ownFolderMark, s.makeDir)
	}
	return fields
}

func (s *shell) run(words []string) {
	// Whatever stands before the program: env, variables that make has expanded, or a wrapper.
	start := slices.IndexFunc(words, func(word string) bool {
		name, value, isVariable := strings.Cut(word, "=")
		if isVariable {
			s.env[name] = value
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
	case strings.HasSuffix(program, ".sh") && s.found.followed < maxFollowed:
		s.script(within(s.dir, words[start]), arguments)
	}
}

func (s *shell) script(file string, arguments []string) {
	s.found.followed++
	inner := *s
	inner.env = maps.Clone(s.env)
	for i, argument := range arguments[:min(len(arguments), 9)] {
		inner.env[string(rune('1'+i))] = argument
	}
	if strings.HasPrefix(file, s.project.Root+"/") {
		inner.read(read(file))
	}
}

func (s *shell) make(arguments []string) {
	if !s.followsMake || s.found.followed >= maxFollowed {
		return
	}
	s.found.followed++
	flags, rest := splitFlags(arguments, "C", "f", "j")
	inner, given := *s, map[string]string{}
	inner.dir = within(s.dir, flags.last("C"))
	inner.makeDir = inner.dir
	var targets []string
	for _, word := range rest {
		if name, value, isVariable := strings.Cut(word, "="); isVariable {
			given[name] = value
		} else {
			targets = append(targets, word)
		}
	}
	for _, line := range readMakefile(filepath.Join(inner.dir, "Makefile"), s.env, given).commands(targets) {
		inner.read(line)
	}
}
