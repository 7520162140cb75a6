package scaffold

import (
	"cmp"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/command/scaffold/project"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// follow takes an image's source from a recipe. It prefers Go, which needs no base image and shares the user's build cache.
func (i *image) follow(recipe *project.Recipe, p *project.Project, survey project.Survey) {
	dockerfile := cmp.Or(p.Relative(recipe.Dockerfile), "ko's image")
	main := i.mainOf(recipe, p)
	// A probe or a hook that needs a tool of the base is as much in the way as a shell.
	lacking := slices.IndexFunc(i.commands, func(command string) bool {
		return programNamed(recipe, command) == "" && (objects.IsTool(command) || command != i.commands[0])
	})
	switch {
	case main != "" && (lacking < 0 || !recipe.Buildable):
		i.use(recipe.Programs[main])
		i.With = i.contentsOf(recipe, main)
		i.remarkOnRest(recipe)
		if recipe.Programs[main].Doubt != "" {
			i.offer(recipe)
		}
	case recipe.Buildable:
		i.Dockerfile, i.Context = recipe.Dockerfile, recipe.Context
		if main != "" {
			i.remarkf("The engine builds it, since a container runs %s, which an image from Go would lack. That needs its base images.", i.commands[lacking])
		} else {
			i.remarkf("The engine builds it, since no `go build` was found for the program that it starts. That needs its base images.")
		}
		if started := slices.Concat(recipe.Entrypoint, recipe.Cmd); len(started) > 0 && recipe.Files[started[0]] != "" && !objects.IsShell(started[0]) {
			i.remarkf("Fill in: it copies %s as it is, so build that before each run, or give its package with go.", p.Relative(recipe.Files[started[0]]))
		}
	default:
		i.guessProgram(p, survey, i.signs > 0)
		if !i.HasSource() {
			i.remarkf("%s builds this, but not from the files that are here.", dockerfile)
		} else {
			i.offer(recipe)
		}
		return
	}
	origin := "As in " + dockerfile + ", which "
	switch fit := i.fit(recipe, p); {
	case fit >= isNamed:
		origin += p.Relative(recipe.NamedBy) + " builds under this name."
	case fit >= hasCommands:
		origin += "has the program that the containers run."
	default:
		origin = "Fill in: that " + dockerfile + " builds this image is a guess, from its name and place."
	}
	i.Remarks = slices.Insert(i.Remarks, 0, origin)
	if lacking >= 0 && i.Go != "" {
		i.remarkf("Fill in: a container runs %s, which an image from Go lacks. Build the real one, and name it with local or archive.", i.commands[lacking])
	}
}

// offer names the real build beside a guess. The source dockerfile builds only the last stage.
func (i *image) offer(recipe *project.Recipe) {
	if recipe.Dockerfile != "" && recipe.Stage == "" {
		i.Instead = recipe
	}
}

// mainOf returns the path in the image of the program that the operator's container runs, or nothing.
func (i *image) mainOf(recipe *project.Recipe, p *project.Project) string {
	started := objects.WithoutInit(slices.Concat(recipe.Entrypoint, recipe.Cmd))
	for _, command := range slices.Concat(i.commands, started[:min(len(started), 1)], i.firstArgs) {
		if found := programNamed(recipe, command); found != "" {
			return found
		}
	}
	programs := slices.Sorted(maps.Keys(recipe.Programs))
	if len(programs) == 1 {
		return programs[0]
	}
	if len(started) == 0 {
		return ""
	}
	// A script that prepares the ground names the program too.
	script := p.Script(recipe, started[0])
	return lists.First(programs, func(program string) bool { return strings.Contains(script, path.Base(program)) })
}

func programNamed(recipe *project.Recipe, command string) string {
	return lists.First(slices.Sorted(maps.Keys(recipe.Programs)), func(target string) bool { return path.Base(target) == path.Base(command) })
}

var (
	numericUser = regexp.MustCompile(`^\d+(:\d+)?$`)
	ofTheBuild  = regexp.MustCompile(`^(PATH|HOME|GO(OS|ARCH|PATH|PROXY|FLAGS|CACHE|111MODULE)|CGO_\w+)$`)
)

// contentsOf is nil where the program alone will do.
func (i *image) contentsOf(recipe *project.Recipe, main string) *scenario.Contents {
	with := scenario.Contents{Folders: recipe.Folders, Lacks: recipe.BaseLacks}
	put := func(into *map[string]string, key, value string) {
		if *into == nil {
			*into = map[string]string{}
		}
		(*into)[key] = value
	}
	for target, program := range recipe.Programs {
		if target != main {
			put(&with.Programs, target, program.Dir)
		}
	}
	for target, file := range recipe.Files {
		if !objects.IsShell(target) {
			put(&with.Files, target, file)
		}
	}
	for name, value := range recipe.Env {
		if !ofTheBuild.MatchString(name) {
			put(&with.Env, name, value)
		}
	}
	if recipe.WorkDir != "/" {
		with.WorkDir = recipe.WorkDir
	}
	with.User = i.userOf(recipe)
	with.Entrypoint, with.Cmd = i.startOf(recipe, main)
	if reflect.ValueOf(with).IsZero() {
		return nil
	}
	return &with
}

func (i *image) userOf(recipe *project.Recipe) string {
	switch {
	case strings.HasPrefix(recipe.User, "65532"):
		return ""
	case numericUser.MatchString(recipe.User):
		return recipe.User
	case i.nonRoot, strings.Contains(recipe.Base, "nonroot"), recipe.User != "" && recipe.User != "root":
		return ""
	}
	return "0"
}

// startOf returns nothing where running the program with the container's own arguments comes to the same.
func (i *image) startOf(recipe *project.Recipe, main string) (entrypoint, cmd []string) {
	entrypoint = objects.WithoutInit(recipe.Entrypoint)
	isProgram := func(words []string) bool { return len(words) > 0 && programNamed(recipe, words[0]) != "" }
	switch {
	case !isProgram(entrypoint) && (isProgram(recipe.Cmd) || isProgram(i.firstArgs)):
		// The first argument is the program, whether nothing or a script stands before it.
		return []string{}, recipe.Cmd
	case len(entrypoint) == 0 && len(recipe.Cmd) > 0 && objects.IsShell(recipe.Cmd[0]):
		return nil, nil // the program runs in place of the script, which is no argument of it
	case !isProgram(entrypoint):
		return nil, recipe.Cmd
	case len(entrypoint) > 1, len(recipe.Programs) > 1, programNamed(recipe, entrypoint[0]) != main:
		return entrypoint, recipe.Cmd
	}
	return nil, recipe.Cmd
}

var bareBase = regexp.MustCompile(`^(scratch)?$|distroless/(static|base)|static|ubi-?\d*[/-](micro|minimal)|^(.*/)?alpine`)

// remarkOnRest says what the real image has, and one from Go has not.
func (i *image) remarkOnRest(recipe *project.Recipe) {
	for _, command := range slices.Sorted(maps.Keys(i.later)) {
		if programNamed(recipe, command) == "" && recipe.Files[command] == "" {
			i.remarkf("Fill in, for `--profile full`: the hook %s runs %s, which this repository was not seen to build. Add it under with, or build the real image.", i.later[command], command)
			i.offer(recipe)
		}
	}
	rest := slices.Clone(recipe.Lacks)
	if !bareBase.MatchString(recipe.Base) {
		base, _, _ := strings.Cut(recipe.Base, "@")
		rest = append(rest, "its base "+base)
	}
	if started := objects.WithoutInit(slices.Concat(recipe.Entrypoint, recipe.Cmd)); len(started) > 0 && objects.IsShell(started[0]) {
		rest = append(rest, "the script "+started[0])
	}
	if len(rest) > 0 {
		i.remarkf("It lacks %s. If the webhooks need that, give a dockerfile in place of go.", strings.Join(rest, ", and "))
	}
}
