package project

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/hookproof/hookproof/internal/host/command"
	"github.com/hookproof/hookproof/internal/host/walk"
)

// maxFiles keeps a package that lies in a very large tree from taking minutes. Vendored files do not count.
const maxFiles = 200_000

// listing has the files below a root that git does not ignore. No other file is read.
type listing struct {
	// root has no symbolic links in it. All other paths are from there.
	root string
	// own leaves out what is vendored. readable does not, since a Makefile may include such a file.
	own               []string
	readable, folders map[string]bool
	limit             int
}

func list(ctx context.Context, root string, limit int) (*listing, error) {
	resolved, err := filepath.EvalSymlinks(root)
	if err != nil {
		return nil, err
	}
	l := &listing{root: resolved, readable: map[string]bool{}, folders: map[string]bool{}, limit: limit}
	if err := l.addFolder(ctx, ".", nil); err != nil {
		return nil, err
	}
	slices.SortFunc(l.own, func(a, b string) int { return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/")) })
	return l, nil
}

// addFolder asks git where the folder is a repository. Elsewhere, as in an unpacked release, it follows the .gitignore files itself.
func (l *listing) addFolder(ctx context.Context, dir string, ignored []gitignore.Pattern) error {
	if walk.Exists(filepath.Join(l.root, dir, ".git")) {
		return l.addRepository(ctx, dir)
	}
	parts := strings.Split(path.Join("root", dir), "/")
	for line := range strings.SplitSeq(readText(filepath.Join(l.root, dir, ".gitignore")), "\n") {
		if line != "" && !strings.HasPrefix(line, "#") {
			ignored = append(ignored, gitignore.ParsePattern(line, parts))
		}
	}
	entries, _ := os.ReadDir(filepath.Join(l.root, dir)) // a folder that cannot be read has none
	for _, entry := range entries {
		if gitignore.NewMatcher(ignored).Match(append(parts, entry.Name()), entry.IsDir()) {
			continue
		}
		var err error
		if name := path.Join(dir, entry.Name()); entry.IsDir() {
			err = l.addFolder(ctx, name, ignored)
		} else {
			err = l.addFile(ctx, name, entry.Type())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) addRepository(ctx context.Context, dir string) error {
	var names strings.Builder
	// A repository's own settings could name a program as the monitor.
	args := []string{"-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--exclude-standard"}
	git := command.Command{Program: "git", Args: args, Dir: filepath.Join(l.root, dir), Stdout: &names}
	if _, err := git.Run(ctx); err != nil {
		return fmt.Errorf("git is needed to tell which files of %s are ignored: %w", git.Dir, err)
	}
	for name := range strings.SplitSeq(names.String(), "\x00") {
		name = path.Join(dir, name)
		info, err := os.Lstat(filepath.Join(l.root, name))
		switch {
		case err != nil, name == dir: // a file that was deleted, or the end of the list
			continue
		case !info.IsDir():
			err = l.addFile(ctx, name, info.Mode())
		case walk.Exists(filepath.Join(l.root, name, ".git")): // a submodule, or a repository within this one
			err = l.addRepository(ctx, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var vendored = regexp.MustCompile(`(^|/)(vendor|node_modules|third_party)/`)

func (l *listing) addFile(ctx context.Context, name string, mode fs.FileMode) error {
	if !mode.IsRegular() || l.readable[name] {
		return context.Cause(ctx)
	}
	l.readable[name] = true
	for dir := path.Dir(name); !l.folders[dir]; dir = path.Dir(dir) {
		l.folders[dir] = true
	}
	if !vendored.MatchString(name) {
		l.own = append(l.own, name)
	}
	if len(l.own) > l.limit {
		return fmt.Errorf("%s has more than %d files, which is too many to search: "+
			"name generated folders in .gitignore, or run init on a copy of the operator's own folder", l.root, l.limit)
	}
	return context.Cause(ctx)
}

// nameOf gives the path from the root of what a path on this host leads to, or nothing.
func (l *listing) nameOf(file string) string {
	resolved, err := filepath.EvalSymlinks(file)
	if err != nil {
		return ""
	}
	name, _ := filepath.Rel(l.root, resolved) // it is empty if there is no way
	return name
}

// read gives nothing for a file that git ignores or that lies outside the project, whatever links lead to it.
func (p *Project) read(file string) string {
	if p.stopped() || !p.listed.readable[p.listed.nameOf(file)] {
		return ""
	}
	return readText(file)
}

// IgnoresSome reports whether a reader of a whole folder would meet what is not the project's:
// a folder, or a file with a name that the reader takes.
func (p *Project) IgnoresSome(dir string, taken *regexp.Regexp) bool {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read has none
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		file := filepath.Join(dir, entry.Name())
		name := p.listed.nameOf(file)
		if walk.IsFolder(file) {
			return !entry.IsDir() || !p.listed.folders[name] || p.IgnoresSome(file, taken)
		}
		return taken.MatchString(entry.Name()) && !p.listed.readable[name]
	})
}

// maxText is far more than a recipe or a source file has.
const maxText = 1 << 20

// readText gives nothing for a file that is missing or too large, since all that is read here is only evidence.
func readText(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxText {
		return ""
	}
	content, _ := os.ReadFile(file)
	return strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
}

// glob returns the paths below dir that match a pattern, which cannot lead out of dir.
func glob(dir, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(dir), path.Join(".", path.Join("/", pattern))) // a bad pattern matches nothing
	for i, match := range matches {
		matches[i] = filepath.Join(dir, match)
	}
	return matches
}
