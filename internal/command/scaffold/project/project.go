// Package project reads how a repository builds its programs and images. It runs nothing of it.
package project

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/host/walk"
	"github.com/hookproof/hookproof/internal/model/redact"
)

// Project is the repository around a package.
type Project struct {
	// Root is the repository's folder, and Home that of the operator's own source, which may be further down.
	// Both are empty for a package that lies in no project.
	Root, Home string
	// Files are absolute, in the order of their names, and leave out what is vendored and what git ignores.
	Files []string

	listed *listing
	// stopped reports whether the user has interrupted. From then on every file reads as empty.
	stopped func() bool
	secrets redact.Redactor
	// These search all the files, and so do it once.
	mainPackages, modules, koFiles func() []string
}

// Around finds the project of the package at a place on this host. What the project tells after ctx has ended is incomplete.
func Around(ctx context.Context, location string) (*Project, error) {
	p := &Project{Root: rootOf(location), listed: &listing{}, stopped: func() bool { return ctx.Err() != nil }}
	p.mainPackages = sync.OnceValue(p.findMainPackages)
	p.modules = sync.OnceValue(p.findModules)
	p.koFiles = sync.OnceValue(func() []string { return p.shipped(koFile) })
	if p.Root == "" {
		return p, nil
	}
	var err error
	if p.listed, err = list(ctx, p.Root, maxFiles); err != nil {
		return nil, err
	}
	p.Files = lists.Map(p.listed.own, func(name string) string { return filepath.Join(p.Root, name) })
	p.Home = p.homeOf(location)
	return p, nil
}

// homeOf returns the nearest folder with source at or above a place within the project.
func (p *Project) homeOf(place string) string {
	for place != p.Root && !hasSource(place, p.read) {
		place = filepath.Dir(place)
	}
	return place
}

// rootOf returns the folder of the git repository, or else the nearest one with source, or nothing.
func rootOf(location string) string {
	var above []string
	for dir := location; location != "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		above = append(above, dir)
	}
	userHome, _ := os.UserHomeDir() // which may be a repository of dotfiles
	if repository := lists.First(above, func(dir string) bool { return dir != userHome && walk.Exists(filepath.Join(dir, ".git")) }); repository != "" {
		return repository
	}
	return lists.First(above, func(dir string) bool { return hasSource(dir, readText) })
}

// OperatorWords are in the names of operators' programs and containers.
var OperatorWords = regexp.MustCompile(`manager|operator|controller|webhook|admission`)

// hasSource also holds for one of several operators in a module.
func hasSource(dir string, read func(file string) string) bool {
	if slices.ContainsFunc([]string{"go.mod", "Dockerfile", "Containerfile"}, func(name string) bool { return walk.Exists(filepath.Join(dir, name)) }) {
		return true
	}
	for _, parent := range []string{dir, filepath.Join(dir, "cmd")} {
		entries, _ := os.ReadDir(parent) // it need not exist
		for _, entry := range entries {
			if OperatorWords.MatchString(entry.Name()) && isMain(filepath.Join(parent, entry.Name()), read) {
				return true
			}
		}
	}
	return false
}

// Relative names a file of the project for its maintainer.
func (p *Project) Relative(file string) string {
	return strings.TrimPrefix(file, p.Root+string(filepath.Separator))
}

var notShipped = regexp.MustCompile(`(^|/)(tests?|testing|testdata|e2e[\w-]*|examples?|samples?|demos?|docs?|site|website|tools|\.devcontainer)/`)

// shipped lists the files with a name, those of Home first, without those of tests, examples and tools.
func (p *Project) shipped(name *regexp.Regexp) []string {
	var own, others []string
	for _, file := range p.Files {
		below, isOwn := strings.CutPrefix(file, p.Home+string(filepath.Separator))
		switch {
		case !name.MatchString(filepath.Base(file)):
		case isOwn && !notShipped.MatchString(below):
			own = append(own, file)
		case !isOwn && !notShipped.MatchString(p.Relative(file)):
			others = append(others, file)
		}
	}
	byDepth := func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") }
	slices.SortStableFunc(own, byDepth)
	slices.SortStableFunc(others, byDepth)
	return append(own, others...)
}

var goSource = regexp.MustCompile(`^[^._].*\.go$`)

// MainPackages lists the folders of Home's programs.
func (p *Project) MainPackages() []string { return slices.Clone(p.mainPackages()) }

func (p *Project) findMainPackages() (dirs []string) {
	seen := map[string]bool{}
	for _, file := range p.shipped(goSource) {
		dir := filepath.Dir(file)
		if !seen[dir] && strings.HasPrefix(file, p.Home+"/") && !strings.Contains(strings.TrimPrefix(file, p.Home), "/hack/") && isMain(dir, p.read) {
			dirs = append(dirs, dir)
		}
		seen[dir] = true
	}
	return dirs
}

// Mentions reports whether a pattern is in Home's Go source, tests aside.
func (p *Project) Mentions(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(p.shipped(goSource), func(file string) bool {
		return strings.HasPrefix(file, p.Home+"/") && !strings.HasSuffix(file, "_test.go") && pattern.MatchString(p.read(file))
	})
}

var (
	mainClause = regexp.MustCompile(`(?m)^package main\b`)
	ignored    = regexp.MustCompile(`(?m)^//go:build (ignore|tools)\b`)
)

// isMain pays no heed to build tags, which the program may need.
func isMain(dir string, read func(file string) string) bool {
	entries, _ := os.ReadDir(dir) // it need not exist
	for _, entry := range entries {
		if !goSource.MatchString(entry.Name()) || strings.HasSuffix(entry.Name(), "_test.go") {
			continue
		}
		if source := read(filepath.Join(dir, entry.Name())); source != "" && !ignored.MatchString(source) {
			return mainClause.MatchString(source)
		}
	}
	return false
}

var moduleLine = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)

// PackageOf returns the folder of a main package of the project by its import path, or nothing.
func (p *Project) PackageOf(importPath string) string {
	for _, module := range p.modules() {
		rest, isBelow := strings.CutPrefix(importPath+"/", p.moduleOf(module)+"/")
		if dir := filepath.Join(module, rest); isBelow && isMain(dir, p.read) {
			return dir
		}
	}
	return ""
}

func (p *Project) findModules() []string {
	isModule := func(file string) bool { return filepath.Base(file) == "go.mod" }
	return lists.Map(lists.Where(p.Files, isModule), filepath.Dir)
}

// moduleOf returns the path of the module whose root is dir, or nothing.
func (p *Project) moduleOf(dir string) string {
	if match := moduleLine.FindStringSubmatch(p.read(filepath.Join(dir, "go.mod"))); match != nil {
		return match[1]
	}
	return ""
}

var majorVersion = regexp.MustCompile(`/v\d+$`)

// NameOf is what `go build` calls the program in a folder.
func (p *Project) NameOf(dir string) string {
	if module := p.moduleOf(dir); module != "" {
		return filepath.Base(majorVersion.ReplaceAllString(module, ""))
	}
	return filepath.Base(dir)
}
