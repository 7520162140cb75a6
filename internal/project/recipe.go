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
	survey := Survey{Programs: found.programs, Recipes: slices.Concat(found.byKo, others.byKo)}
	for _, file := range p.shipped(dockerfileName) {
		if !strings.HasSuffix(file, ".dockerignore") {
			survey.Recipes = append(survey.Recipes, p.recipesOf(file, found)...)
		}
	}
	return survey
}

func (p *Project) readRules(makefile string, found *findings) {
	for _, line := range readMakefile(makefile, nil, nil).commands(nil) {
		shell{project: p, found: found, file: makefile, dir: filepath.Dir(makefile), makeDir: filepath.Dir(makefile)}.read(line)
	}
}

// recipesOf gives one for each way in which the project builds a Dockerfile, one for the file as it
// is, and one for each other stage that has an entrypoint.
func (p *Project) recipesOf(file string, found *findings) (recipes []*Recipe) {
	builds := slices.DeleteFunc(slices.Clone(found.builds), func(build imageBuild) bool { return build.dockerfile != file })
	builds = append(builds, imageBuild{dockerfile: file})
	stages := readStages(file, nil)
	for _, s := range stages[:max(len(stages)-1, 0)] {
		if s.name != "" && len(s.entrypoint) > 0 {
			builds = append(builds, imageBuild{dockerfile: file, target: s.name})
		}
	}
	for _, build := range builds {
		if recipe := p.recipeOf(build, found.programs); recipe != nil {
			recipes = append(recipes, recipe)
		}
	}
	return recipes
}

// reading is the work on one recipe.
type reading struct {
	*Recipe
	project *Project
	stages  []*stage
	// own are the programs that the Dockerfile builds, and others those that the project builds elsewhere.
	own, others []Program
}

func (p *Project) recipeOf(build imageBuild, others []Program) *Recipe {
	stages := readStages(build.dockerfile, build.arguments)
	if len(stages) == 0 {
		return nil
	}
	last := stages[len(stages)-1]
	if build.target != "" {
		last = stageNamed(stages, build.target)
	}
	if last == nil {
		return nil
	}
	r := reading{project: p, stages: stages, others: others, Recipe: &Recipe{
		Dockerfile: build.dockerfile, Context: build.context, Names: build.names, NamedBy: build.saidBy,
		Base: last.base, Entrypoint: last.entrypoint, Cmd: last.cmd, WorkDir: last.workDir, User: last.user, Folders: slices.Clone(last.volumes),
		Programs: map[string]Program{}, Files: map[string]string{}, Env: maps.Clone(last.env),
	}}
	maps.DeleteFunc(r.Env, func(_, value string) bool { return value == "" || strings.Contains(value, unknown) })
	if strings.Contains(r.Base, unknown) {
		r.Base = ""
	}
	if r.Context == "" || strings.Contains(r.Context, unknown) {
		r.Context = r.likelyContext()
	}
	if last != stages[len(stages)-1] {
		r.Stage = last.name
	}
	r.Buildable = r.Stage == "" && r.hasSourcesIn(r.Context)
	for _, s := range stages {
		found := r.readRuns(s)
		r.own = append(r.own, found.programs...)
		if s != last {
			continue
		}
		r.Folders = append(r.Folders, found.folders...)
		for _, program := range found.programs {
			r.Programs[within(s.workDir, program.output)] = program
		}
	}
	for _, c := range last.copies {
		r.addCopy(c)
	}
	return r.Recipe
}

// likelyContext is the nearest folder, from the Dockerfile's upwards, that has what it copies and, if it runs go or make, a module.
func (r *reading) likelyContext() string {
	compiles := slices.ContainsFunc(r.stages, func(s *stage) bool { return strings.Contains(s.base, "golang") })
	nearestModule := ""
	for dir := filepath.Dir(r.Dockerfile); strings.HasPrefix(dir+"/", r.project.Root+"/") && dir != "/"; dir = filepath.Dir(dir) {
		hasModule := moduleOf(dir) != ""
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
			if matches, _ := filepath.Glob(filepath.Join(dir, c.source)); c.from == "" && len(matches) == 0 && !strings.Contains(c.source, "://") {
				return false
			}
		}
	}
	return exists(dir)
}

// onHost returns the file that a stage has copied from the context to a path, or nothing.
func (r *reading) onHost(s *stage, inImage string) string {
	for _, c := range slices.Backward(s.copies) {
		for _, target := range []string{c.target, c.targetOf(path.Base(c.source))} {
			rest, isBelow := strings.CutPrefix(inImage+"/", strings.TrimSuffix(target, "/")+"/")
			if file := filepath.Join(r.Context, c.source, rest); c.from == "" && isBelow && exists(file) {
				return file
			}
		}
	}
	return ""
}

func (r *reading) readRuns(s *stage) *findings {
	found := &findings{}
	for _, command := range s.runs {
		dir := r.onHost(s, command.workDir)
		if !isFolder(dir) {
			dir = r.Context // whose parts were copied or mounted one by one
		}
		shell{project: r.project, found: found, file: r.Dockerfile, dir: dir, env: command.variables, followsMake: true}.read(command.script)
	}
	return found
}

func isFolder(name string) bool { return name != "" && exists(name+"/.") }

// ofNoAccount are files that a program which only talks to the API server does without.
var ofNoAccount = regexp.MustCompile(`(?i)licen[sc]e|notice|readme|third.?party|/etc/(ssl|pki|passwd|group|nsswitch)|ca-certificates|^/tmp$|^/home/`)

func (r *reading) addCopy(c copied) {
	if ofNoAccount.MatchString(c.source) || ofNoAccount.MatchString(c.target) {
		return
	}
	from := stageNamed(r.stages, c.from)
	file := filepath.Join(r.Context, c.source)
	if c.from != "" {
		file = ""
	}
	if from != nil {
		file = r.onHost(from, within("/", c.source))
	}
	if r.addPrograms(c, r.own) || (c.from == "" || from != nil) && !isFolder(file) && r.addPrograms(c, r.others) {
		return
	}
	matches, _ := filepath.Glob(file) // a bad pattern matches nothing
	for _, match := range matches {
		switch {
		case match == r.Context: // the source, in an image that is built in one stage
		case isFolder(match) && r.Files[c.target] != "":
			entries, _ := os.ReadDir(match) // one that cannot be read has none
			for _, entry := range entries {
				r.Files[path.Join(c.target, entry.Name())] = filepath.Join(match, entry.Name())
			}
		case isFolder(match):
			r.Files[c.target] = match
		default:
			r.Files[c.targetOf(filepath.Base(match))] = match
		}
	}
	if len(matches) == 0 {
		r.Lacks = append(r.Lacks, strings.ReplaceAll(c.targetOf(path.Base(c.source)), unknown, "*"))
	}
}

// addPrograms reports whether a COPY takes some of the programs: one by its name, or all of a folder.
func (r *reading) addPrograms(c copied, programs []Program) (added bool) {
	source := strings.TrimSuffix(strings.ReplaceAll(c.source, unknown, "*"), "/*")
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
		taken, isTaken := r.Programs[target]
		if !isTaken || filepath.Dir(program.SaidBy) == r.Context && filepath.Dir(taken.SaidBy) != r.Context {
			r.Programs[target] = program
		}
		added = true
	}
	return added
}

var platformSuffix = regexp.MustCompile(`([._-](linux|amd64|arm64|\*)?)+$`)

// areAlike compares two names of a program, which may have wildcards, whatever platform they name.
func areAlike(a, b string) bool {
	a, b = platformSuffix.ReplaceAllString(a, ""), platformSuffix.ReplaceAllString(b, "")
	matches, _ := path.Match(b, a) // a bad pattern matches nothing
	return strings.Trim(a, "*") != "" && strings.Trim(b, "*") != "" && matches
}

// Script returns the text of a script of the project that the image has at a path.
func (r *Recipe) Script(inImage string) string {
	for target, file := range r.Files {
		if path.Base(target) == path.Base(inImage) {
			return read(file)
		}
	}
	return ""
}
