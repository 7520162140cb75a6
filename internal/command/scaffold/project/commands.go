package project

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Program is a main package, as the project builds it.
type Program struct {
	Dir, Tags, LDFlags string
	// UsesCgo is set if the project asks for it.
	UsesCgo bool
	// SaidBy is the file that builds it. It is empty for a package that only has a like name.
	SaidBy string
	// Doubt says why the recipe could not be followed exactly, or is empty.
	Doubt string

	// goal is the Makefile's target that builds it, if any.
	output, goal string
}

var oddGoal = regexp.MustCompile(`(?i)debug|e2e|test|race|cover|(^|[-_.])dev($|[-_.])`)

// oddness is 1 for a build that is hardly the one that ships.
func (p Program) oddness() int {
	if oddGoal.MatchString(p.goal) {
		return 1
	}
	return 0
}

// besides returns p, with a doubt if a rival for the same file is as likely and gives another program.
func (p Program) besides(rival Program) Program {
	differs := p.Dir != rival.Dir || p.Tags != rival.Tags || p.SaidBy == rival.SaidBy && p.LDFlags != rival.LDFlags
	if differs && rival.oddness() <= p.oddness() {
		p.Doubt = cmp.Or(p.Doubt, "the project builds that file in more than one way")
	}
	return p
}

// imageBuild is a call of a container engine's build.
type imageBuild struct {
	names                       []string
	dockerfile, context, target string
	arguments                   map[string]string
	saidBy                      string
	// goal is the Makefile's target that builds it, and programs are what that target builds too.
	goal     string
	programs []Program
}

// flags are a command's, by their names without dashes.
type flags map[string][]string

func (f flags) last(names ...string) (value string) {
	for _, name := range names {
		if values := f[name]; len(values) > 0 {
			value = values[len(values)-1]
		}
	}
	return value
}

// splitFlags is told which flags take the next word as their value.
func splitFlags(words []string, withValue ...string) (found flags, rest []string) {
	found = flags{}
	for i := 0; i < len(words); i++ {
		name, value, hasValue := strings.Cut(strings.TrimLeft(words[i], "-"), "=")
		switch {
		case !strings.HasPrefix(words[i], "-"):
			rest = append(rest, words[i])
			continue
		case !hasValue && slices.Contains(withValue, name) && i+1 < len(words):
			i++
			value = words[i]
		}
		found[name] = append(found[name], value)
	}
	return found, rest
}

func (s *shell) goBuild(arguments []string) {
	flags, packages := splitFlags(arguments, "o", "C", "p", "tags", "ldflags", "gcflags", "asmflags", "mod", "modfile", "buildmode", "installsuffix", "coverpkg", "pgo")
	inherited, _ := splitFlags(strings.Fields(s.valueOf("GOFLAGS")))
	dir := s.folder(flags.last("C"))
	allTags := cmp.Or(flags.last("tags"), inherited.last("tags"))
	doubt := ""
	switch {
	case s.isUnsure:
		doubt = "its build depends on a condition that only running it would decide"
	case slices.Contains(packages, unknown), strings.Contains(allTags, unknown), flags.last("ldflags") == unknown, s.valueOf("GOFLAGS") == unknown:
		doubt = "its build takes arguments from a command that was not run"
	}
	packages = slices.DeleteFunc(packages, func(word string) bool { return word == unknown })
	if len(packages) == 0 {
		packages = []string{"."}
	}
	var dirs []string
	for _, name := range packages {
		if !s.effort.spend(len(dirs)) {
			return
		}
		dirs = append(dirs, s.project.packagesNamed(dir, name)...)
	}
	dirs = slices.Compact(dirs)
	tags, ldflags := knownTags(allTags), knownVariables(flags.last("ldflags"))
	for _, found := range dirs {
		output := flags.last("o")
		if isFolder := strings.HasSuffix(output, "/") || filepath.Base(output) == "bin" || len(dirs) > 1; isFolder || output == "" {
			name := s.project.NameOf(found)
			if file, isFile := strings.CutSuffix(filepath.Base(packages[0]), ".go"); isFile {
				name = file
			}
			output = filepath.Join(cmp.Or(output, "bin"), name)
		}
		if !filepath.IsAbs(output) {
			output = filepath.Join(flags.last("C"), output)
		}
		s.found.programs = append(s.found.programs, Program{
			Dir: found, output: output, SaidBy: s.file, UsesCgo: s.valueOf("CGO_ENABLED") == "1",
			Tags: tags, LDFlags: ldflags, Doubt: doubt, goal: s.goal,
		})
	}
}

// packagesNamed returns the main packages that an argument of `go build` stands for in a folder.
func (p *Project) packagesNamed(dir, name string) []string {
	if parent, isAll := strings.CutSuffix(name, "/..."); isAll {
		return slices.DeleteFunc(p.MainPackages(), func(main string) bool { return !strings.HasPrefix(main+"/", within(dir, parent)+"/") })
	}
	if strings.HasSuffix(name, ".go") {
		name = filepath.Dir(name)
	}
	// A script often begins a path with the project's folder, which it has asked for.
	name = strings.Replace(name, unknown+"/", "./", 1)
	if local := within(dir, name); isMain(local, p.read) {
		return []string{local}
	}
	if imported := p.PackageOf(name); imported != "" {
		return []string{imported}
	}
	return nil
}

func knownTags(list string) string {
	tags := strings.FieldsFunc(list, func(character rune) bool { return character == ',' || character == ' ' })
	return strings.Join(slices.DeleteFunc(tags, func(tag string) bool { return strings.Contains(tag, unknown) }), ",")
}

var setsVariable = regexp.MustCompile(`-X[ =]+['"]?([\w./-]+=[\w./:@+-]+)(['"\s]|$)`)

// knownVariables keeps those of the linker's flags that set a variable to a plain value.
func knownVariables(ldflags string) string {
	var kept []string
	for _, match := range setsVariable.FindAllStringSubmatch(ldflags, -1) {
		if !strings.Contains(match[1], unknown) {
			kept = append(kept, "-X "+match[1])
		}
	}
	return strings.Join(kept, " ")
}

func (s *shell) imageBuild(arguments []string) {
	flags, rest := splitFlags(arguments, "t", "tag", "f", "file", "build-arg", "target", "platform", "o", "output", "label",
		"builder", "network", "secret", "cache-from", "cache-to", "progress", "arch")
	rest = slices.DeleteFunc(rest, func(word string) bool { return word == unknown })
	if len(rest) == 0 {
		return
	}
	build := imageBuild{
		names: slices.Concat(flags["t"], flags["tag"]), context: within(s.dir, rest[len(rest)-1]), target: flags.last("target"),
		arguments: argumentsOf(flags["build-arg"]), saidBy: s.file, goal: s.goal,
	}
	build.dockerfile = within(s.dir, cmp.Or(flags.last("f", "file"), filepath.Join(build.context, "Dockerfile")))
	s.found.builds = append(s.found.builds, build)
}

// argumentsOf reads build arguments that are written as NAME=value.
func argumentsOf(written []string) map[string]string {
	arguments := map[string]string{}
	for _, argument := range written {
		if name, value, hasValue := strings.Cut(strings.TrimSpace(argument), "="); hasValue {
			arguments[name] = value
		}
	}
	return arguments
}
