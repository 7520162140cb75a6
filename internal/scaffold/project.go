package scaffold

import (
	"fmt"
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/yamlfile"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// image is one that the package names. Only the operator's own gets a source.
type image struct {
	Name, Go, Dockerfile string
	commands             []string
	signs                int // that it is the operator's
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// projectRoot is the nearest folder above a package that has source, or nothing.
func projectRoot(location string) string {
	for dir := location; location != "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if slices.ContainsFunc([]string{"go.mod", "Dockerfile", "Containerfile", ".git"}, func(name string) bool { return exists(filepath.Join(dir, name)) }) {
			return dir
		}
		// One of several operators in a module.
		if slices.ContainsFunc(mainPackages(dir), func(program string) bool {
			return operatorWords.MatchString(filepath.Base(program)) && !strings.Contains(program, "/cmd")
		}) {
			return dir
		}
	}
	return ""
}

var (
	operatorWords = regexp.MustCompile(`manager|operator|controller|webhook|admission`)
	helperImages  = regexp.MustCompile(`rbac-proxy|certgen|kubectl|busybox|/pause`)
)

func findImages(shipped manifests, root string) (found []image) {
	for _, object := range shipped {
		for _, container := range objects.Containers(object) {
			name := container.Text("image")
			index := slices.IndexFunc(found, func(known image) bool { return known.Name == name })
			if index < 0 {
				index, found = len(found), append(found, image{Name: name})
			}
			known := &found[index]
			if words := container.Words("command"); len(words) > 0 && install.RunsAtInstall(object) && !slices.Contains(known.commands, words[0]) {
				known.commands = append(known.commands, words[0])
			}
			if len(manifests{object}.workloads()) > 0 && !helperImages.MatchString(name) {
				ports := fmt.Sprint(container["ports"])
				known.signs = max(known.signs, 1+len(operatorWords.FindAllString(container.Text("name")+" "+filepath.Base(name), 2))+3*len(operatorWords.FindAllString(ports, 1))+3*strings.Count(ports, "9443"))
			}
		}
	}
	slices.SortStableFunc(found, func(a, b image) int { return b.signs - a.signs })
	if len(found) > 0 && found[0].signs > 0 && root != "" {
		found[0].findSource(root)
	}
	return found
}

// findSource prefers Go, which needs no base image and shares the user's build cache.
func (i *image) findSource(root string) {
	for _, name := range []string{"Containerfile", "Dockerfile"} {
		if exists(filepath.Join(root, name)) {
			i.Dockerfile = filepath.Join(root, name)
		}
	}
	if len(i.commands) > 1 || len(i.commands) == 1 && objects.IsShell(i.commands[0]) {
		return
	}
	recipe, _ := os.ReadFile(i.Dockerfile) // it may have none
	builds := strings.Join(regexp.MustCompile(`go build.*`).FindAllString(strings.ReplaceAll(string(recipe), "\\\n", " "), -1), " ")
	best := 0
	for _, dir := range mainPackages(root) {
		signs, base := 1, filepath.Base(dir)
		for weight, holds := range map[int]bool{
			1: dir == "." || dir == "cmd",
			2: operatorWords.MatchString(base),
			4: strings.HasSuffix(images.Repository(i.Name), base) && dir != ".",
			8: len(i.commands) == 1 && filepath.Base(i.commands[0]) == base,
			16: regexp.MustCompile(` (\./)?`+regexp.QuoteMeta(dir)+`/?(\w+\.go)?( |$)`).MatchString(builds) ||
				dir == "." && regexp.MustCompile(` (\./)?main\.go`).MatchString(builds),
		} {
			if holds {
				signs += weight
			}
		}
		if signs > best {
			best, i.Go = signs, filepath.Join(root, dir)
		}
	}
}

// mainPackages looks where Go projects keep their programs.
func mainPackages(root string) (dirs []string) {
	for _, pattern := range []string{".", "cmd", "cmd/*", "cmd/*/*", "*", "*/cmd", "*/cmd/*"} {
		matches, _ := fs.Glob(os.DirFS(root), pattern) // the patterns are sound
		for _, dir := range matches {
			first, _, _ := strings.Cut(dir, "/")
			if slices.Contains([]string{"hack", "test", "tools", "vendor", "examples", "docs"}, first) || slices.Contains(dirs, dir) {
				continue
			}
			if found, err := build.ImportDir(filepath.Join(root, dir), 0); err == nil && found.IsCommand() {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// findCases takes the CSV's examples, or else those of the project's samples that the package defines the kinds of.
func findCases(shipped manifests, spec scenario.Install, root string) []string {
	if spec.OLM != nil {
		files, _ := yamlfile.Files(filepath.Join(spec.OLM.Bundle, "manifests")) // the bundle has been read
		for _, file := range files {
			read, _ := yamlfile.Objects([]string{file})
			if len(read) == 1 && read[0].GetKind() == "ClusterServiceVersion" {
				if examples, _ := cases.Examples(read[0]); len(examples) > 0 { // with none that can be read, the samples will do
					return []string{file}
				}
			}
		}
	}
	for _, folder := range []string{"config/samples", "samples", "examples", "deploy/samples"} {
		folder = filepath.Join(root, folder)
		files, err := yamlfile.Files(folder)
		if root == "" || err != nil {
			continue
		}
		usable := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !shipped.definesKindsIn(file) })
		if len(usable) == len(files) && len(files) > 0 {
			return []string{folder}
		} else if len(usable) > 0 {
			return usable[:min(len(usable), maxListed)]
		}
	}
	return nil
}

// maxListed keeps the scenario short.
const maxListed = 12

// definesKindsIn holds for any readable file if the package ships no CRD, as when its webhooks are on built-in kinds.
func (m manifests) definesKindsIn(file string) bool {
	samples, err := cases.Load([]string{file})
	crds := m.ofKind("CustomResourceDefinition")
	return err == nil && (len(crds) == 0 || !slices.ContainsFunc(samples, func(sample *cases.Case) bool {
		return !slices.ContainsFunc(crds, func(crd *unstructured.Unstructured) bool {
			kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
			return kind == sample.Object.GetKind() && strings.HasSuffix(crd.GetName(), "."+sample.Object.GroupVersionKind().Group)
		})
	}))
}
