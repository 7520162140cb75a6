// Package provenance says which commit a scenario's files come from.
package provenance

import (
	"context"
	"path/filepath"

	"github.com/hookproof/hookproof/internal/command"
)

// Of returns the commit of the repository that holds a file, if there is one, and whether it has
// changes outside the harness's own folders.
func Of(ctx context.Context, file string, outputs ...string) (commit string, dirty bool) {
	git := func(args ...string) (string, error) {
		return command.Command{Program: "git", Args: args, Dir: filepath.Dir(file)}.Run(ctx)
	}
	root, rootErr := git("rev-parse", "--show-toplevel")
	commit, commitErr := git("rev-parse", "HEAD")
	if rootErr != nil || commitErr != nil {
		return "", false // the gate refuses such a report if it is asked for a commit
	}
	// The flags override the settings that would hide untracked files and changed submodules.
	args := []string{"--no-optional-locks", "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none", "--", ":/"}
	for _, output := range outputs {
		if inside, isInside := below(root, output); isInside {
			args = append(args, ":(top,exclude,literal)"+inside)
		}
	}
	changes, err := git(args...)
	return commit, changes != "" || err != nil
}

// below returns a folder's path from the root. One that cannot be placed is not below it.
func below(root, folder string) (string, bool) {
	absolute, _ := filepath.Abs(folder)
	absolute, _ = filepath.EvalSymlinks(absolute)
	inside, err := filepath.Rel(root, absolute)
	return inside, folder != "" && err == nil && inside != "." && filepath.IsLocal(inside)
}
