package project

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// releaserBuild is an item of `builds`, which ko has taken over from goreleaser.
type releaserBuild struct {
	ID, Dir, Main, Binary     string
	Flags, Tags, Ldflags, Env words
}

// releaserKo is an image that goreleaser has ko make. What it leaves out is as in its build.
type releaserKo struct {
	ID, Build, Main, Repository string
	WorkingDir                  string `yaml:"working_dir"`
	Repositories                []string
	Flags, Ldflags, Env         words
	Bare                        bool
}

// words are a list, or one piece of text in its place.
type words []string

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = words{node.Value}
		return nil
	}
	return node.Decode((*[]string)(w))
}

func (w words) or(fallback words) words {
	if len(w) == 0 {
		return fallback
	}
	return w
}

// releaser is what matters here of .goreleaser.yaml and .ko.yaml.
type releaser struct {
	ProjectName string `yaml:"project_name"`
	Builds      []releaserBuild
	Dockers     []struct {
		Dockerfile string
		Images     []string `yaml:"image_templates"`
		Flags      []string `yaml:"build_flag_templates"`
	}
	DockersV2 []struct {
		Dockerfile string
		Images     []string
		Arguments  map[string]string `yaml:"build_args"`
	} `yaml:"dockers_v2"`
	Kos            []releaserKo
	DefaultEnv     words `yaml:"defaultEnv"`
	DefaultFlags   words `yaml:"defaultFlags"`
	DefaultLdflags words `yaml:"defaultLdflags"`
}

var (
	goreleaserFile = regexp.MustCompile(`^\.?goreleaser.*\.ya?ml$`)
	koFile         = regexp.MustCompile(`^\.ko\.ya?ml$`)
	projectName    = regexp.MustCompile(`{{\s*\.ProjectName\s*}}`)
	templateAction = regexp.MustCompile(`{{.*?}}`)
)

// maxName is the longest name that a file can have.
const maxName = 255

func (p *Project) readReleaser(file string) (r releaser) {
	text := p.read(file)
	_ = yaml.Unmarshal([]byte(text), &r) // the fields that fit are filled in all the same
	name := cmp.Or(r.ProjectName, p.NameOf(filepath.Dir(file)))
	if len(name) > maxName {
		name = unknown
	}
	r = releaser{}
	_ = yaml.Unmarshal([]byte(templateAction.ReplaceAllString(projectName.ReplaceAllLiteralString(text, name), unknown)), &r)
	r.ProjectName = name
	return r
}

func (p *Project) readGoreleaser(file string, found *findings) {
	r := p.readReleaser(file)
	for _, build := range r.Builds {
		build.Binary = cmp.Or(build.Binary, r.ProjectName)
		p.follow(build, file, found)
	}
	for _, image := range r.Dockers {
		dockerfile := within(filepath.Dir(file), cmp.Or(image.Dockerfile, "Dockerfile"))
		flags, _ := splitFlags(image.Flags, "build-arg", "target")
		found.builds = append(found.builds, imageBuild{
			names: image.Images, dockerfile: dockerfile, saidBy: file, target: flags.last("target"), arguments: argumentsOf(flags["build-arg"]),
		})
	}
	for _, image := range r.DockersV2 {
		dockerfile := within(filepath.Dir(file), cmp.Or(image.Dockerfile, "Dockerfile"))
		found.builds = append(found.builds, imageBuild{names: image.Images, dockerfile: dockerfile, saidBy: file, arguments: image.Arguments})
	}
	for _, ko := range r.Kos {
		p.readKo(ko, r.Builds, file, found)
	}
}

func (p *Project) readKo(ko releaserKo, builds []releaserBuild, file string, found *findings) {
	var build releaserBuild
	if len(builds) > 0 {
		named := slices.IndexFunc(builds, func(other releaserBuild) bool { return other.ID == cmp.Or(ko.Build, ko.ID) })
		build = builds[max(named, 0)]
	}
	own := &findings{}
	p.follow(releaserBuild{
		Dir: cmp.Or(ko.WorkingDir, build.Dir), Main: cmp.Or(ko.Main, build.Main),
		Flags: ko.Flags.or(build.Flags), Ldflags: ko.Ldflags.or(build.Ldflags), Env: ko.Env.or(build.Env),
	}, file, own)
	for _, program := range own.programs {
		names := []string{p.NameOf(program.Dir)}
		if ko.Bare {
			names = words(ko.Repositories).or(words{ko.Repository})
		}
		found.byKo = append(found.byKo, p.koRecipe(program, names, file))
	}
}

func (p *Project) koRecipe(program Program, names []string, namedBy string) *Recipe {
	inImage := "/ko-app/" + p.NameOf(program.Dir)
	return &Recipe{Names: names, NamedBy: namedBy, User: "65532", WorkDir: "/", Programs: map[string]Program{inImage: program}, Entrypoint: []string{inImage}}
}

// follow notes a build as the command that it stands for.
func (p *Project) follow(build releaserBuild, file string, found *findings) {
	s := shell{project: p, effort: &effort{project: p}, found: found, file: file, dir: within(filepath.Dir(file), build.Dir), env: map[string]string{}}
	var tags []string
	if len(build.Tags) > 0 {
		tags = []string{"-tags", strings.Join(build.Tags, ",")}
	}
	s.run(slices.Concat(build.Env, []string{"go", "build", "-o", build.Binary, "-ldflags", strings.Join(build.Ldflags, " ")},
		strings.Fields(strings.Join(build.Flags, " ")), tags, []string{cmp.Or(build.Main, ".")}))
}

// KoProgram returns the program that ko would build for an import path, or nil if that is not the project's.
func (p *Project) KoProgram(importPath string) *Program {
	dir := p.PackageOf(importPath)
	if dir == "" {
		return nil
	}
	return p.koProgramIn(dir)
}

func (p *Project) koProgramIn(dir string) *Program {
	for _, file := range p.koFiles() {
		r, found := p.readReleaser(file), &findings{}
		for _, build := range append(r.Builds, releaserBuild{Dir: dir}) {
			build.Flags, build.Ldflags, build.Env = build.Flags.or(r.DefaultFlags), build.Ldflags.or(r.DefaultLdflags), build.Env.or(r.DefaultEnv)
			p.follow(build, file, found)
		}
		if index := slices.IndexFunc(found.programs, func(program Program) bool { return program.Dir == dir }); index >= 0 {
			return &found.programs[index]
		}
	}
	return &Program{Dir: dir}
}

// koBuild notes an image that ko makes of a program, under a name that is not ko://.
func (s *shell) koBuild(arguments []string) {
	flags, packages := splitFlags(arguments, "t", "tags", "platform", "sbom", "sbom-dir", "image-label", "image-refs", "tarball")
	for _, name := range packages {
		if !s.effort.spend(0) {
			return
		}
		for _, dir := range s.project.packagesNamed(s.dir, name) {
			image := s.project.NameOf(dir)
			if flags["bare"] != nil {
				image = s.valueOf("KO_DOCKER_REPO")
			}
			s.found.byKo = append(s.found.byKo, s.project.koRecipe(*s.project.koProgramIn(dir), []string{image}, s.file))
		}
	}
}
