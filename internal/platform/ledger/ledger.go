// Package ledger notes all that a run makes on a cluster which outlives it, and takes it away again.
package ledger

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/host/cache"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// Ledger is a file on this host, so that it also serves after the run is killed.
type Ledger struct {
	// IsOnOwnCluster lets Undo finalize the namespaces itself.
	IsOnOwnCluster bool

	client *kube.Client // whose own requests are not noted
	path   string
	lock   *flock.Flock

	writing sync.RWMutex // held for reading by each write that is under way
	closed  bool

	mutex sync.Mutex
	items []item
}

// item is an object that the run made or, with no UID, that something will make on its behalf.
type item struct {
	objects.Ref
	UID     types.UID
	Created time.Time // by the cluster's clock
}

// Open takes the ledger at path, with whatever an earlier run left in it.
func Open(client *kube.Client, path string) (*Ledger, error) {
	l := &Ledger{client: client, path: path, lock: flock.New(path + ".lock")}
	if free, err := l.lock.TryLock(); err != nil {
		return nil, err
	} else if !free {
		return nil, errors.New("another run is using this cluster")
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, errors.Join(err, l.Release())
	}
	for line := range bytes.Lines(text) {
		if noted := (item{}); json.Unmarshal(line, &noted) == nil { // a kill can cut a line short
			l.items = append(l.items, noted)
		}
	}
	return l, nil
}

// OpenFor finds a cluster's ledger in the cache, under whichever kubeconfig it was reached.
func OpenFor(ctx context.Context, client *kube.Client) (*Ledger, error) {
	system, err := client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reach the cluster of %s: %w", client.Kubeconfig, err)
	}
	dir, err := cache.Dir("ledgers")
	if err != nil {
		return nil, err
	}
	return Open(client, filepath.Join(dir, cache.Key(string(system.UID))))
}

// Release leaves the file for the next run.
func (l *Ledger) Release() error { return l.lock.Unlock() }

// Len counts the objects noted.
func (l *Ledger) Len() int { return len(l.noted()) }

// Has reports whether an object was made by the run, or for it.
func (l *Ledger) Has(ref objects.Ref) bool {
	return slices.ContainsFunc(l.noted(), func(noted item) bool { return noted.IsSame(ref) })
}

// Expect notes objects that do not exist yet, and that the cluster will make for the run.
func (l *Ledger) Expect(refs ...objects.Ref) error {
	for _, ref := range refs {
		if err := l.note(item{Ref: ref}); err != nil {
			return err
		}
	}
	return nil
}

func (l *Ledger) noted() []item {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clip(l.items)
}

func (l *Ledger) note(made item) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.items = append(l.items, made)
	file, err := os.OpenFile(l.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(made), file.Close())
}
