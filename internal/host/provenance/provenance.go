// Package provenance says which commit a scenario's files come from.
package provenance

import (
	"context"
	"path/filepath"

	"github.com/hookproof/hookproof/internal/host/command"
)

// Repository is the git repository that holds a scenario. There may be none.
type Repository struct {
	dir     string
	outputs []string
}

// Holding returns the repository of a file. The outputs are the harness's own folders, which leave it clean.
func Holding(file string, outputs ...string) Repository {
	return Repository{dir: filepath.Dir(file), outputs: outputs}
}

// State is a repository's commit, and whether it has changes. Without a repository it is empty.
type State struct {
	Commit string
	Dirty  bool
}

// Until is the state of files that were read between two looks. If the looks differ, the files may be of either.
func (s State) Until(later State) State {
	return State{Commit: s.Commit, Dirty: s.Dirty || later != s}
}

// State looks at the repository now.
func (r Repository) State(ctx context.Context) State {
	root, rootErr := r.git(ctx, "rev-parse", "--show-toplevel")
	commit, commitErr := r.git(ctx, "rev-parse", "HEAD")
	if rootErr != nil || commitErr != nil {
		return State{} // the gate refuses such a report if it is asked for a commit
	}
	// The flags override the settings that would hide untracked files and changed submodules.
	args := []string{"--no-optional-locks", "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none", "--", ":/"}
	for _, output := range r.outputs {
		if inside, isInside := below(root, output); isInside {
			args = append(args, ":(top,exclude,literal)"+inside)
		}
	}
	changes, err := r.git(ctx, args...)
	return State{Commit: commit, Dirty: changes != "" || err != nil}
}

// Tracks reports whether the repository, or a submodule of it, tracks a file in a folder.
func (r Repository) Tracks(ctx context.Context, folder string) bool {
	resolved, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return false
	}
	files, err := r.git(ctx, "--literal-pathspecs", "ls-files", "--recurse-submodules", "--", resolved)
	return err == nil && files != ""
}

func (r Repository) git(ctx context.Context, args ...string) (string, error) {
	return command.Command{Program: "git", Args: args, Dir: r.dir}.Run(ctx)
}

// below returns a folder's path from the root. One that cannot be placed is not below it.
func below(root, folder string) (string, bool) {
	absolute, _ := filepath.Abs(folder)
	absolute, _ = filepath.EvalSymlinks(absolute)
	inside, err := filepath.Rel(root, absolute)
	return inside, folder != "" && err == nil && inside != "." && filepath.IsLocal(inside)
}
