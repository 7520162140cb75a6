package project

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/host/walk"
)

// Recipe is one image that the project makes.
type Recipe struct {
	// Dockerfile is empty for one that ko makes.
	Dockerfile, Context string
	// Stage is set for one that is not the last.
	Stage string
	// Names are those under which the project builds it, and NamedBy a file that does.
	Names   []string
	NamedBy string
	// Buildable is set if the engine can build it from the files that are there, with no arguments.
	Buildable bool

	// Base is empty if it is not known.
	Base string
	// Programs and Files are by their paths in the image.
	Programs        map[string]Program
	Files           map[string]string
	Folders         []string
	Entrypoint, Cmd []string
	Env             map[string]string
	WorkDir, User   string
	// Lacks are the paths in the image whose source could not be told.
	Lacks []string
	// BaseLacks are those of scenario.TimeZones and scenario.RootCertificates that the image is known to be without.
	BaseLacks []string
}

var (
	makefileName   = regexp.MustCompile(`^(GNUm|M|m)akefile$`)
	dockerfileName = regexp.MustCompile(`(?i)^([\w.-]+\.)?(docker|container)file([.-][\w.-]+)?$`)
)

// Survey is all that a project says of how it builds.
type Survey struct {
	Recipes []*Recipe
	// Programs are those that its Makefiles and goreleaser build.
	Programs []Program
}

// Survey reads the Makefiles, goreleaser's files, the workflows and the Dockerfiles.
func (p *Project) Survey() Survey {
	found := &findings{}
	shipped := p.shipped(makefileName)
	for _, file := range shipped {
		p.readRules(file, found)
	}
	for _, file := range p.shipped(goreleaserFile) {
		p.readGoreleaser(file, found)
	}
	// Tests and workflows build the images too, and programs that are in none.
	others := &findings{}
	for _, file := range p.Files {
		if makefileName.MatchString(filepath.Base(file)) && !slices.Contains(shipped, file) {
			p.readRules(file, others)
		} else if workflowFile.MatchString(file) {
			p.readWorkflow(file, others)
		}
	}
	found.builds = append(found.builds, others.builds...)
	// A rule for debugging or for tests often writes the same file as the real one.
	slices.SortStableFunc(found.programs, func(a, b Program) int { return cmp.Compare(a.oddness(), b.oddness()) })
	survey := Survey{Programs: found.programs, Recipes: slices.Concat(found.byKo, others.byKo)}
	for _, file := range p.shipped(dockerfileName) {
		if !strings.HasSuffix(file, ".dockerignore") {
			survey.Recipes = append(survey.Recipes, p.recipesOf(file, found)...)
		}
	}
	return survey
}

// maxGuessedDepth bounds the stages of a chain that are taken for images though nothing builds them, since each has all the earlier ones.
const maxGuessedDepth = 10

// recipesOf gives one for each way in which the project builds a Dockerfile, one for the file as it
// is, and one for each other stage that has an entrypoint.
func (p *Project) recipesOf(file string, found *findings) (recipes []*Recipe) {
	builds := slices.DeleteFunc(slices.Clone(found.builds), func(build imageBuild) bool { return build.dockerfile != file })
	builds = append(builds, imageBuild{dockerfile: file})
	plain := p.readDockerfile(file, nil)
	for _, s := range plain.stages[:max(len(plain.stages)-1, 0)] {
		if s.name != "" && len(s.entrypoint) > 0 && s.depth < maxGuessedDepth {
			builds = append(builds, imageBuild{dockerfile: file, target: s.name})
		}
	}
	for _, build := range builds {
		read := plain
		if len(build.arguments) > 0 {
			read = p.readDockerfile(file, build.arguments)
		}
		if recipe := p.recipeOf(read, build, found.programs); recipe != nil {
			recipes = append(recipes, recipe)
		}
	}
	return recipes
}

// reading is the work on one recipe.
type reading struct {
	*Recipe
	project *Project
	// stages are those that the image needs.
	stages []*stage
	// built has the programs of each stage, by their paths in it, and made the folders that its own commands make.
	built map[*stage]layered[Program]
	made  map[*stage][]string
	// own are the programs that the Dockerfile builds, and others those that the project builds elsewhere.
	own, others []Program
	// needed are those that the Makefile's target for this image builds first.
	needed []Program
}

func (p *Project) recipeOf(d *dockerfile, build imageBuild, others []Program) *Recipe {
	if len(d.stages) == 0 || p.stopped() {
		return nil
	}
	last := d.stages[len(d.stages)-1]
	if build.target != "" {
		last = d.stageNamed(build.target)
	}
	if last == nil {
		return nil
	}
	r := reading{project: p, stages: last.needed(), others: others, needed: build.programs, built: map[*stage]layered[Program]{}, made: map[*stage][]string{}}
	r.Recipe = &Recipe{
		Dockerfile: build.dockerfile, Context: build.context, Names: build.names, NamedBy: build.saidBy,
		Base: last.base, Entrypoint: last.entrypoint, Cmd: last.cmd, WorkDir: last.workDir, User: last.user,
		Files: map[string]string{}, Env: last.env.all(),
	}
	maps.DeleteFunc(r.Env, func(_, value string) bool { return value == "" || strings.Contains(value, unknown) })
	if strings.Contains(r.Base, unknown) {
		r.Base = ""
	}
	if r.Context == "" || strings.Contains(r.Context, unknown) {
		r.Context = r.likelyContext()
	}
	if last.index != len(d.stages)-1 {
		r.Stage = last.name
	}
	r.Buildable = r.Stage == "" && r.hasSourcesIn(r.Context)
	work := &effort{project: p}
	for _, s := range r.stages {
		r.readRuns(s, work)
	}
	r.Programs = r.built[last].all()
	for _, s := range last.lineage() {
		r.Folders = append(r.Folders, slices.Concat(s.volumes, r.made[s])...)
		for _, c := range s.copies {
			r.addCopy(c)
		}
	}
	if len(r.Lacks) == 0 { // or else a copy may have brought anything
		r.BaseLacks = baseLacks(last)
	}
	return r.Recipe
}

// likelyContext is the nearest folder, from the Dockerfile's upwards, that has what it copies and, if it runs go or make, a module.
func (r *reading) likelyContext() string {
	compiles := slices.ContainsFunc(r.stages, func(s *stage) bool { return strings.Contains(s.base, "golang") })
	nearestModule := ""
	for dir := filepath.Dir(r.Dockerfile); strings.HasPrefix(dir+"/", r.project.Root+"/") && dir != "/"; dir = filepath.Dir(dir) {
		hasModule := r.project.moduleOf(dir) != ""
		if r.hasSourcesIn(dir) && (hasModule || !compiles) {
			return dir
		}
		if hasModule {
			nearestModule = cmp.Or(nearestModule, dir)
		}
	}
	return cmp.Or(nearestModule, filepath.Dir(r.Dockerfile))
}

func (r *reading) hasSourcesIn(dir string) bool {
	for _, s := range r.stages {
		for _, c := range s.copies {
			if r.project.stopped() || c.from == "" && !strings.Contains(c.source, "://") && len(glob(dir, c.source)) == 0 {
				return false
			}
		}
	}
	return walk.Exists(dir)
}

// onHost returns the file that a stage has copied from the context to a path, or nothing. The latest copy wins.
func (r *reading) onHost(at inherited, inImage string) (found string) {
	latest := -1
	for target := inImage; ; target = path.Dir(target) {
		copies, _ := at.fromContext.get(target)
		for _, c := range copies {
			if file := filepath.Join(r.Context, c.source, strings.TrimPrefix(inImage, target)); c.order >= latest && walk.Exists(file) {
				found, latest = file, c.order
			}
		}
		if target == path.Dir(target) {
			return found
		}
	}
}

// readRuns needs the stage's parent to have been read.
func (r *reading) readRuns(s *stage, work *effort) {
	built := r.built[s.parent]
	for _, command := range s.runs {
		if !work.spend(0) {
			break
		}
		dir := r.onHost(command.at, command.at.workDir)
		if !walk.IsFolder(dir) {
			dir = r.Context // whose parts were copied or mounted one by one
		}
		found := &findings{}
		onHost := func(inImage string) string { return r.onHost(command.at, inImage) }
		shell{project: r.project, effort: work, found: found, file: r.Dockerfile, dir: dir, image: command.at.variables, onHost: onHost, followsMake: true}.read(command.script)
		// Within one command the first program at a path wins, since the others are mostly its alternatives.
		later := map[string]Program{}
		for _, program := range slices.Backward(found.programs) {
			output := within(command.at.workDir, program.output)
			if rival, hasRival := later[output]; hasRival {
				program = program.besides(rival)
			}
			later[output] = program
			built = built.with(output, program)
		}
		r.own = append(r.own, found.programs...)
		r.made[s] = append(r.made[s], found.folders...)
	}
	r.built[s] = built
}

// ofNoAccount are files that a program which only talks to the API server does without.
var ofNoAccount = regexp.MustCompile(`(?i)licen[sc]e|notice|readme|third.?party|/etc/(ssl|pki|passwd|group|nsswitch)|ca-certificates|zoneinfo|^/tmp$|^/home/`)

func (r *reading) addCopy(c copied) {
	if r.project.stopped() || ofNoAccount.MatchString(c.source) || ofNoAccount.MatchString(c.target) {
		return
	}
	var matches []string
	switch {
	case c.from == "":
		matches = glob(r.Context, c.source)
	case c.fromStage == nil: // another image, of which nothing is known
	case r.addBuilt(c):
		return
	default:
		if file := r.onHost(c.fromStage.inherited, within("/", c.source)); file != "" {
			matches = []string{file}
		}
	}
	isOneFolder := len(matches) == 1 && walk.IsFolder(matches[0]) && !strings.Contains(c.source, "*")
	if (c.from == "" || c.fromStage != nil) && !isOneFolder && (r.addPrograms(c, r.needed) || r.addPrograms(c, r.others)) {
		return
	}
	for _, match := range matches {
		switch {
		case match == r.Context: // the source, in an image that is built in one stage
		case walk.IsFolder(match) && r.Files[c.target] != "":
			entries, _ := os.ReadDir(match) // one that cannot be read has none
			for _, entry := range entries {
				r.Files[path.Join(c.target, entry.Name())] = filepath.Join(match, entry.Name())
			}
		case walk.IsFolder(match):
			r.Files[c.target] = match
		default:
			r.Files[c.targetOf(filepath.Base(match))] = match
		}
	}
	if len(matches) == 0 {
		r.Lacks = append(r.Lacks, strings.ReplaceAll(c.targetOf(path.Base(c.source)), unknown, "*"))
	}
}

// addBuilt reports whether a COPY takes programs that its stage has built, or has itself taken from another.
func (r *reading) addBuilt(c copied) bool {
	built := r.built[c.fromStage]
	if program, isThere := built.get(within("/", c.source)); isThere {
		r.Programs[c.targetOf(path.Base(c.source))] = program
		return true
	}
	byPath := built.all()
	programs := lists.Map(slices.Sorted(maps.Keys(byPath)), func(name string) Program { return byPath[name] })
	return r.addPrograms(c, programs) || c.fromStage.relays && r.addPrograms(c, r.own)
}

// addPrograms reports whether a COPY takes some of the programs: one by its name, or all of a folder.
func (r *reading) addPrograms(c copied, programs []Program) bool {
	source := strings.TrimSuffix(strings.ReplaceAll(c.source, unknown, "*"), "/*")
	chosen := map[string]Program{}
	for _, program := range programs {
		name := strings.ReplaceAll(path.Base(program.output), unknown, "*")
		target := ""
		switch {
		case areAlike(name, path.Base(source)):
			target = c.targetOf(strings.ReplaceAll(path.Base(source), "*", ""))
		case path.Base(path.Dir(program.output)) == path.Base(source) && path.Base(source) != ".":
			target = path.Join(c.target, strings.ReplaceAll(name, "*", ""))
		default:
			continue
		}
		// Several folders of a repository may each build a `manager`.
		taken, isTaken := chosen[target]
		isHere, takenIsHere := filepath.Dir(program.SaidBy) == r.Context, filepath.Dir(taken.SaidBy) == r.Context
		switch {
		case !isTaken, isHere && !takenIsHere:
			chosen[target] = program
		case isHere == takenIsHere:
			chosen[target] = taken.besides(program)
		}
	}
	maps.Copy(r.Programs, chosen)
	return len(chosen) > 0
}

var platformSuffix = regexp.MustCompile(`([._-](linux|amd64|arm64|\*)?)+$`)

// areAlike compares two names of a program, which may have wildcards, whatever platform they name.
func areAlike(a, b string) bool {
	a, b = platformSuffix.ReplaceAllString(a, ""), platformSuffix.ReplaceAllString(b, "")
	matches, _ := path.Match(b, a) // a bad pattern matches nothing
	return strings.Trim(a, "*") != "" && strings.Trim(b, "*") != "" && matches
}

// Script returns the text of a script of the project that an image has at a path.
func (p *Project) Script(r *Recipe, inImage string) string {
	for target, file := range r.Files {
		if path.Base(target) == path.Base(inImage) {
			return p.read(file)
		}
	}
	return ""
}
