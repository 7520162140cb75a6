// Package tagged finds an earlier release in a tag of the operator's git repository.
package tagged

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hookproof/hookproof/internal/host/cache"
	"github.com/hookproof/hookproof/internal/host/command"
)

// git runs in a file's folder, or in the folder that is given.
func git(ctx context.Context, location string, env []string, args ...string) (string, error) {
	if info, err := os.Stat(location); err == nil && !info.IsDir() {
		location = filepath.Dir(location)
	}
	return command.Command{Program: "git", Args: args, Dir: location, Env: env}.Run(ctx)
}

// checkOut writes the files of a tag into the cache, once. It has an index of its own, so the user's repository is only read.
func checkOut(ctx context.Context, root, tag string) (dir string, err error) {
	commit, err := git(ctx, root, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", tag+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("the repository has no tag %q; a shallow clone, as in CI, needs `git fetch --tags` first", tag)
	}
	parent, err := cache.Dir("tags")
	if err != nil {
		return "", err
	}
	dir = filepath.Join(parent, commit)
	unlock, err := cache.Lock(ctx, dir)
	if err != nil {
		return "", err
	}
	defer unlock()
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	partial, index := dir+".partial", []string{"GIT_INDEX_FILE=" + dir + ".index"}
	if _, err := git(ctx, root, index, "read-tree", "--no-sparse-checkout", commit); err != nil {
		return "", err
	}
	if _, err := git(ctx, root, index, "checkout-index", "--all", "--force", "--prefix="+partial+"/"); err != nil {
		return "", err
	}
	return dir, os.Rename(partial, dir)
}
