// Package cache is hookproof's folder in the user's cache directory, which several runs may share.
package cache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// Dir returns a folder of the cache, and makes it if need be.
func Dir(parts ...string) (string, error) {
	root := os.Getenv("HOOKPROOF_CACHE")
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no cache folder, set HOOKPROOF_CACHE: %w", err)
		}
		root = filepath.Join(user, "hookproof")
	}
	dir, err := filepath.Abs(filepath.Join(append([]string{root}, parts...)...))
	if err != nil {
		return "", err
	}
	return dir, os.MkdirAll(dir, 0o700)
}

// Key shortens a list of inputs to a word that can stand in a file name.
func Key(inputs ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", inputs))
	return hex.EncodeToString(sum[:8])
}

// Lock waits until no other run works on path. The lock ends with unlock or with the process.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// Write makes path appear whole or not at all. The caller holds the lock on path, so the next
// writer overwrites whatever a killed one left.
func Write(path string, write func(io.Writer) error) error {
	file, err := os.Create(path + ".partial")
	if err != nil {
		return err
	}
	if err := errors.Join(write(file), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), path)
}

// Prune removes all but the newest files of a folder that match a pattern. The caller holds the lock on dir.
func Prune(dir, pattern string, keep int) error {
	names, err := fs.Glob(os.DirFS(dir), pattern)
	written := map[string]time.Time{}
	for _, name := range names {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		written[name] = info.ModTime()
	}
	slices.SortFunc(names, func(a, b string) int { return written[b].Compare(written[a]) })
	for _, name := range names[min(keep, len(names)):] {
		err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
	}
	return err
}
