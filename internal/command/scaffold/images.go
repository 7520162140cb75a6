package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hookproof/hookproof/internal/command/scaffold/project"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/builder"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// image is one that the package names.
type image struct {
	scenario.Image
	// Remarks say where the source was read, and what it leaves out.
	Remarks []string
	// Instead is the recipe whose real build can replace a guess, if there is one.
	Instead *project.Recipe

	// later are the commands of hooks that do not run at the install, with the hook of each.
	later map[string]string
	// certificateJob is a Job that sets up the certificate with it, if any.
	certificateJob string
	// commands are what its containers run, those of workloads first.
	commands []string
	// firstArgs are those of the containers that name no command.
	firstArgs []string
	// nonRoot is set if a pod insists on that.
	nonRoot bool
	signs   int // that it is the operator's
}

// HasSource is false for one that is pulled.
func (i *image) HasSource() bool { return i.Go+i.Dockerfile != "" }

func (i *image) remarkf(format string, args ...any) {
	i.Remarks = append(i.Remarks, fmt.Sprintf(format, args...))
}

func (i *image) baseName() string { return path.Base(images.Repository(i.Name)) }

var helperImages = regexp.MustCompile(`rbac-proxy|certgen|kubectl|busybox|/pause`)

// imagesOf lists them with the operator's first.
func imagesOf(shipped manifests) (found []*image) {
	workloads := shipped.workloads()
	laterHooks := lists.Where(shipped, func(object *unstructured.Unstructured) bool {
		return object.GetAnnotations()[install.HookAnnotation] != "" && !install.RunsAtInstall(object)
	})
	atInstall := lists.Where(shipped, func(object *unstructured.Unstructured) bool { return !slices.Contains(laterHooks, object) })
	for _, object := range slices.Concat(workloads, atInstall, laterHooks) {
		for _, written := range objects.Containers(object) {
			container := objects.Container(runtime.DeepCopyJSON(written))
			container.DoWithoutTools()
			index := slices.IndexFunc(found, func(known *image) bool { return known.Name == container.Text("image") })
			if index < 0 {
				index = len(found)
				found = append(found, &image{Image: scenario.Image{Name: container.Text("image")}})
			}
			known := found[index]
			name := object.GetKind() + " " + object.GetName()
			if known.signs > 0 && slices.Contains(laterHooks, object) {
				known.noteLater(container, name)
			} else {
				known.note(container)
			}
			if builder.MakesCertificate(object) {
				known.certificateJob = cmp.Or(known.certificateJob, name)
			}
			known.nonRoot = known.nonRoot || manifests{object}.mention(`"runAsNonRoot":true`)
			if slices.Contains(workloads, object) && !helperImages.MatchString(known.Name) {
				known.signs = max(known.signs, signsOfOperator(container))
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *image) int { return b.signs - a.signs })
	return found
}

func (i *image) note(container objects.Container) {
	atStart, atStop := container.Programs()
	i.commands = lists.With(i.commands, slices.DeleteFunc(slices.Concat(atStart, atStop), container.IsMounted)...)
	if args := container.Words("args"); len(args) > 0 && len(container.Words("command")) == 0 {
		i.firstArgs = append(i.firstArgs, args[0])
	}
}

func (i *image) noteLater(container objects.Container, hook string) {
	if i.later == nil {
		i.later = map[string]string{}
	}
	atStart, _ := container.Programs()
	for _, command := range atStart {
		if !container.IsMounted(command) && !slices.Contains(i.commands, command) {
			i.later[command] = hook
		}
	}
}

func signsOfOperator(container objects.Container) int {
	ports := fmt.Sprint(container["ports"])
	byName := len(project.OperatorWords.FindAllString(container.Text("name")+" "+path.Base(container.Text("image")), 2))
	byPort := len(project.OperatorWords.FindAllString(ports, 1)) + strings.Count(ports, "9443")
	return 1 + byName + 3*byPort
}

// Signs that a recipe makes an image, from the weakest. The last two are the project's own word.
const (
	isAtHome = 1 << iota
	hasLikeName
	hasCommands
	isNamed
)

// findSources gives each image that the project builds its source.
func findSources(all []*image, p *project.Project) {
	survey := p.Survey()
	best, someFits := map[*project.Recipe]int{}, false
	for _, i := range all {
		for _, recipe := range survey.Recipes {
			best[recipe] = max(best[recipe], i.fit(recipe, p))
			someFits = someFits || best[recipe] >= hasLikeName && i.signs > 0
		}
	}
	for n, i := range all {
		isOperator := n == 0 && i.signs > 0 && !someFits
		// Two operators may both run /manager, and the recipe is then for the likelier one.
		recipes := slices.DeleteFunc(slices.Clone(survey.Recipes), func(recipe *project.Recipe) bool {
			fit := i.fit(recipe, p)
			return fit == 0 || fit < best[recipe] || fit == isAtHome && !isOperator
		})
		if importPath, isKo := strings.CutPrefix(i.Name, images.KoPrefix); isKo {
			if program := p.KoProgram(importPath); program != nil {
				i.use(*program)
			}
		} else if len(recipes) > 0 {
			// Of two that the project names alike, one with no Go program is for something else, such as a debugger.
			rank := func(recipe *project.Recipe) []int {
				return []int{i.fit(recipe, p) / hasCommands, min(len(recipe.Programs), 1), i.fit(recipe, p)}
			}
			recipe := slices.MaxFunc(recipes, func(a, b *project.Recipe) int { return slices.Compare(rank(a), rank(b)) })
			i.follow(recipe, p, survey)
		} else if !slices.ContainsFunc(i.commands, objects.IsShell) {
			i.guessProgram(p, survey, isOperator)
		}
		if i.certificateJob != "" && !i.HasSource() {
			i.remarkf("%s sets up the certificate with this, so keep that. Where the image cannot be pulled, give it a stand-in with go, archive or local.", i.certificateJob)
		}
		i.leaveOutCredentials(p)
	}
}

func (i *image) fit(recipe *project.Recipe, p *project.Project) (signs int) {
	if slices.ContainsFunc(recipe.Names, func(name string) bool { return path.Base(images.Repository(name)) == i.baseName() }) {
		signs += isNamed
	}
	held := slices.Concat(slices.Collect(maps.Keys(recipe.Programs)), recipe.Entrypoint[:min(len(recipe.Entrypoint), 1)])
	if len(i.commands) > 0 && !objects.IsShell(i.commands[0]) && !helperImages.MatchString(i.Name) {
		if slices.ContainsFunc(held, func(program string) bool { return path.Base(program) == path.Base(i.commands[0]) }) {
			signs += hasCommands
		}
	}
	if recipe.Dockerfile == "" {
		return signs
	}
	dir := filepath.Dir(recipe.Dockerfile)
	if slices.Contains([]string{"build", "docker"}, filepath.Base(dir)) {
		dir = filepath.Dir(dir)
	}
	isHome := dir == p.Home
	variety := strings.Trim(dockerfileWord.ReplaceAllString(filepath.Base(recipe.Dockerfile), ""), ".-")
	name := cmp.Or(recipe.Stage, variety, p.NameOf(dir))
	// Where a Dockerfile makes several images, the one with the project's name is that of the operator.
	if isHome && project.OperatorWords.MatchString(recipe.Stage) && i.baseName() == p.NameOf(p.Home) {
		return signs + hasLikeName + isAtHome
	}
	if i.isLike(name, p) || slices.ContainsFunc(held, func(program string) bool { return path.Base(program) == i.baseName() }) {
		signs += hasLikeName
	}
	if isHome && variety == "" && recipe.Stage == "" {
		signs += isAtHome
	}
	return signs
}

var dockerfileWord = regexp.MustCompile(`(?i)(docker|container)file`)

// isLike allows for a name that ends the image's, where the image also has the project's name.
func (i *image) isLike(name string, p *project.Project) bool {
	return i.baseName() == name || strings.HasSuffix(i.baseName(), "-"+name) && strings.Contains(i.Name, p.NameOf(p.Home))
}

// guessProgram is the last resort, for an image that no recipe fits. The operator's own takes the likeliest program in any case.
func (i *image) guessProgram(p *project.Project, survey project.Survey, isOperator bool) {
	best, found := 0, ""
	for _, dir := range p.MainPackages() {
		name, signs := p.NameOf(dir), 0
		for weight, holds := range []bool{
			isOperator,
			isOperator && (dir == p.Home || dir == filepath.Join(p.Home, "cmd")),
			isOperator && project.OperatorWords.MatchString(name),
			i.isLike(name, p),
			len(i.commands) > 0 && path.Base(i.commands[0]) == name && (isOperator || strings.Contains(i.Name, p.NameOf(p.Home))),
		} {
			if holds {
				signs += 1 << weight
			}
		}
		if signs > best {
			best, found = signs, dir
		}
	}
	if found == "" {
		return
	}
	built := lists.First(survey.Programs, func(program project.Program) bool { return program.Dir == found })
	i.use(cmp.Or(built, project.Program{Dir: found}))
	i.remarkf("Fill in: this program is a guess, from its name.")
}

func (i *image) use(program project.Program) {
	i.Go, i.Tags, i.LDFlags = program.Dir, program.Tags, program.LDFlags
	if program.Doubt != "" {
		i.remarkf("Fill in: go and its flags are a guess, since %s.", program.Doubt)
	}
	if program.UsesCgo {
		i.remarkf("The project builds it with cgo, and hookproof without.")
	}
}
