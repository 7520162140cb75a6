package clusters

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"

	"github.com/hookproof/hookproof/internal/host/cache"
	"github.com/hookproof/hookproof/internal/platform/engine"
)

// A claim is a folder that says "hookproof made this cluster". The run that uses the cluster holds
// the lock inside, which the kernel frees however the run ends.
type claim struct {
	dir   string
	lock  *flock.Flock
	nodes int
}

func claimAt(dir string) *claim {
	written, _ := os.ReadFile(filepath.Join(dir, "nodes")) // with no such file there is one
	nodes, _ := strconv.Atoi(string(written))
	return &claim{dir: dir, lock: flock.New(filepath.Join(dir, "lock")), nodes: max(nodes, 1)}
}

// newName has letters only. With digits among them it would look like a token, and be struck from our own messages.
func newName() string {
	letters := make([]byte, 10)
	for i := range letters {
		letters[i] = 'a' + rand.N[byte](26)
	}
	return "hookproof-" + string(letters)
}

func newClaim(engineName string, nodes int) (*claim, error) {
	dir, err := cache.Dir("clusters", newName())
	if err != nil {
		return nil, err
	}
	made := claimAt(dir)
	if err := made.lock.Lock(); err != nil {
		return nil, err
	}
	made.nodes = nodes
	if err := os.WriteFile(filepath.Join(dir, "nodes"), []byte(strconv.Itoa(nodes)), 0o600); err != nil {
		return nil, err
	}
	// Written under the lock: a folder without this file is still being claimed.
	return made, os.WriteFile(filepath.Join(dir, "engine"), []byte(engineName), 0o600)
}

func (c *claim) purposeFile() string { return filepath.Join(c.dir, "purpose") }

// claimed lists the clusters that Create made for this user, in use or not.
func claimed() (all []*Cluster, err error) {
	root, err := cache.Dir("clusters")
	if err != nil {
		return nil, err
	}
	folders, err := os.ReadDir(root)
	for _, folder := range folders {
		found := claimAt(filepath.Join(root, folder.Name()))
		if engineName, err := os.ReadFile(filepath.Join(found.dir, "engine")); err == nil {
			all = append(all, &Cluster{engine: engine.Engine{Name: string(engineName)}, claim: found})
		}
	}
	return all, err
}

// RemoveAbandoned deletes the clusters that Create made for this user and that no live process is
// using, kept ones included. It returns their names.
func RemoveAbandoned(ctx context.Context) ([]string, error) {
	all, err := claimed()
	var removed []string
	failures := []error{err}
	for _, cluster := range all {
		free, err := cluster.claim.lock.TryLock()
		if free {
			err = cluster.Delete(ctx)
			if err == nil {
				removed = append(removed, cluster.Name())
			}
		}
		failures = append(failures, err)
	}
	return removed, errors.Join(failures...)
}
