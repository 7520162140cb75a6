// Package walk lists the files below a folder as a user sees them, through symbolic links too.
package walk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Files calls visit for each file and folder below root, in the order of their names, with its path
// from root. It enters each folder once, however many links lead to it. What cannot be read, such as a
// link that leads nowhere, is visited with its error. visit may return fs.SkipDir for a folder.
func Files(root string, visit func(name string, isDir bool, err error) error) error {
	return walker{root, visit, map[string]bool{}}.enter(".")
}

type walker struct {
	root    string
	visit   func(name string, isDir bool, err error) error
	entered map[string]bool
}

func (w walker) enter(dir string) error {
	resolved, err := filepath.Abs(filepath.Join(w.root, dir))
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil {
		return w.visit(dir, true, err)
	}
	if w.entered[resolved] {
		return nil
	}
	w.entered[resolved] = true
	entries, err := os.ReadDir(resolved)
	if err != nil {
		return w.visit(dir, true, err)
	}
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		info, err := os.Stat(filepath.Join(w.root, name))
		isDir := err == nil && info.IsDir()
		err = w.visit(name, isDir, err)
		if err == nil && isDir {
			err = w.enter(name)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

// Exists reports whether a path leads to a file or a folder.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsFolder reports whether a path leads to a folder.
func IsFolder(path string) bool { return path != "" && Exists(path+"/.") }
