// Package project reads how a repository builds its programs and images. It runs nothing of it.
package project

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Project is the repository around a package. The zero value is one with no files.
type Project struct {
	// Root is the repository's folder, and Home that of the operator's own source, which may be further down.
	Root, Home string
	// Files are absolute, in the order of their names, and leave out what is vendored.
	Files []string
}

// maxFiles keeps a package that lies in a very large tree from taking minutes.
const maxFiles = 200_000

// Around finds the project of the package at a place on this host.
func Around(location string) *Project {
	p := &Project{}
	userHome, _ := os.UserHomeDir() // which may be a repository of dotfiles
	for dir := location; location != "" && dir != filepath.Dir(dir) && p.Root == ""; dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, ".git")) && dir != userHome {
			p.Root = dir
		}
		if p.Home == "" && (p.Root != "" || hasSource(dir)) {
			p.Home = dir
		}
	}
	if p.Root == "" {
		p.Root = p.Home
	}
	if p.Root != "" {
		_ = filepath.WalkDir(p.Root+string(filepath.Separator), p.visit) // which returns no error
	}
	return p
}

func (p *Project) visit(name string, entry fs.DirEntry, err error) error {
	switch {
	case len(p.Files) == maxFiles:
		return fs.SkipAll
	case err != nil:
	case entry.IsDir() && slices.Contains([]string{".git", "vendor", "node_modules", "third_party"}, entry.Name()):
		return fs.SkipDir
	case entry.Type().IsRegular():
		p.Files = append(p.Files, name)
	}
	return nil
}

// OperatorWords are in the names of operators' programs and containers.
var OperatorWords = regexp.MustCompile(`manager|operator|controller|webhook|admission`)

// hasSource also holds for one of several operators in a module.
func hasSource(dir string) bool {
	if slices.ContainsFunc([]string{"go.mod", "Dockerfile", "Containerfile"}, func(name string) bool { return exists(filepath.Join(dir, name)) }) {
		return true
	}
	for _, parent := range []string{dir, filepath.Join(dir, "cmd")} {
		entries, _ := os.ReadDir(parent) // it need not exist
		for _, entry := range entries {
			if OperatorWords.MatchString(entry.Name()) && isMain(filepath.Join(parent, entry.Name())) {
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
func (p *Project) MainPackages() (dirs []string) {
	seen := map[string]bool{}
	for _, file := range p.shipped(goSource) {
		dir := filepath.Dir(file)
		if !seen[dir] && strings.HasPrefix(file, p.Home+"/") && !strings.Contains(strings.TrimPrefix(file, p.Home), "/hack/") && isMain(dir) {
			dirs = append(dirs, dir)
		}
		seen[dir] = true
	}
	return dirs
}

// Mentions reports whether a pattern is in Home's Go source, tests aside.
func (p *Project) Mentions(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(p.shipped(goSource), func(file string) bool {
		return strings.HasPrefix(file, p.Home+"/") && !strings.HasSuffix(file, "_test.go") && pattern.MatchString(read(file))
	})
}

var (
	mainClause = regexp.MustCompile(`(?m)^package main\b`)
	ignored    = regexp.MustCompile(`(?m)^//go:build (ignore|tools)\b`)
)

// isMain pays no heed to build tags, which the program may need.
func isMain(dir string) bool {
	entries, _ := os.ReadDir(dir) // it need not exist
	for _, entry := range entries {
		if !goSource.MatchString(entry.Name()) || strings.HasSuffix(entry.Name(), "_test.go") {
			continue
		}
		if source := read(filepath.Join(dir, entry.Name())); !ignored.MatchString(source) {
			return mainClause.MatchString(source)
		}
	}
	return false
}

var moduleLine = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)

// PackageOf returns the folder of a main package of the project by its import path, or nothing.
func (p *Project) PackageOf(importPath string) string {
	for _, file := range p.Files {
		if filepath.Base(file) != "go.mod" {
			continue
		}
		rest, isBelow := strings.CutPrefix(importPath+"/", moduleOf(filepath.Dir(file))+"/")
		if dir := filepath.Join(filepath.Dir(file), rest); isBelow && isMain(dir) {
			return dir
		}
	}
	return ""
}

// moduleOf returns the path of the module whose root is dir, or nothing.
func moduleOf(dir string) string {
	if match := moduleLine.FindStringSubmatch(read(filepath.Join(dir, "go.mod"))); match != nil {
		return match[1]
	}
	return ""
}

var majorVersion = regexp.MustCompile(`/v\d+$`)

// NameOf is what `go build` calls the program in a folder.
func NameOf(dir string) string {
	if module := moduleOf(dir); module != "" {
		return filepath.Base(majorVersion.ReplaceAllString(module, ""))
	}
	return filepath.Base(dir)
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// maxText is far more than a recipe or a source file has.
const maxText = 1 << 20

// read gives nothing for a file that is missing or too large, since all that is read here is only evidence.
func read(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxText {
		return ""
	}
	content, _ := os.ReadFile(file)
	return strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
}
