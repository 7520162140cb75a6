package check

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/explore/compare"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// Extras each serve one check, or two that belong together. A new check seldom needs any.
type Extras interface {
	// Reconnect sends the API server to each entry's Service on a new connection, since its kept ones
	// hide a loss of trust. It returns the entries that a case could be sent through.
	Reconnect(context.Context) (webhooks.Entries, error)
	// FindValid seeks a valid object of each kind and version, for the release that is installed now.
	FindValid(context.Context) ([]*explore.Specimen, error)
	// Compared returns the release that is installed now, as one side of a comparison.
	Compared(context.Context) (*compare.Release, error)
	// Versions lists all that a conversion entry's CRD has, served or not.
	Versions(context.Context, webhooks.Entry) ([]*explore.Kind, error)
	// Convert asks a converter's pod for an object in any of those. Its error is a NotRun if the pod cannot be asked.
	Convert(ctx context.Context, entry webhooks.Entry, object map[string]any, apiVersion string) (cases.Outcome, error)
	// Burst sends some dry runs at once, of a creation that has been sent before.
	Burst(ctx context.Context, c *cases.Case, size int) ([]Timed, error)
	// WatchStarts slows the API server for new pods, and asks each that comes up behind a backend. With followLeaves
	// it goes on watching what they serve. The caller must stop the watch.
	WatchStarts(ctx context.Context, healthy *webhooks.Snapshot, followLeaves bool) (*StartWatch, error)
	// Render renders a chart with no cluster to look into.
	Render(context.Context) ([]*unstructured.Unstructured, error)
	// DeleteNamespace removes the one that the release was installed into, and sees it gone.
	DeleteNamespace(context.Context) error
	// TryEviction asks for a pod's eviction as a dry run, and returns the API server's reason if it keeps refusing.
	TryEviction(context.Context, *corev1.Pod) (refusal string, err error)
	// Drain closes a node to new pods, evicts the operator's, opens it again, and waits for admission to work.
	Drain(ctx context.Context, node string, underTraffic bool) (*Drained, error)
	// TryVitalWrites makes dry runs of what the control plane and a kubelet write, under their names.
	TryVitalWrites(context.Context) ([]VitalWrite, error)
	// TryInstallerWrites makes dry runs of what an upgrade writes first: the workloads, and Helm's or OLM's record of them.
	TryInstallerWrites(context.Context, []webhooks.Workload) ([]VitalWrite, error)
	// WatchChangeover records every write on the way from the entries to the pods. The caller must end it.
	WatchChangeover(ctx context.Context, start *webhooks.Snapshot) (EndChangeover, error)
	// Expire leaves the backends' Secrets as they would be had the leaf, or with ca the whole chain, run
	// out. It names the annotations with an expiry date that it moved into the past.
	Expire(ctx context.Context, backends []*webhooks.Backend, ca bool) (backdated []string, err error)
	// Supply writes a new pair as the user. With expiring, an operator that renews would want to replace it.
	Supply(ctx context.Context, expiring bool) (*Record, error)
}

// ErrBorrowedNamespace is DeleteNamespace's error for a namespace that was there before the install.
var ErrBorrowedNamespace = errors.New("hookproof did not make the namespace")

// EndChangeover returns what has been recorded, or an error if a write may be missing.
type EndChangeover func(context.Context) (webhooks.Changeover, error)

// StartWatch follows new pods.
type StartWatch struct {
	// Seen returns what they have said so far.
	Seen func() []webhooks.Start
	// Stop ends the watch and the slowing. It may be called again.
	Stop func(context.Context) error
	// OwnBundles has the backends whose pods alone can write their caBundles.
	OwnBundles map[webhooks.Endpoint]bool
	// NotSlowed says why the API server could not be slowed, or is nil.
	NotSlowed error
}

// Timed is an outcome, with how long it took.
type Timed struct {
	cases.Outcome
	Took time.Duration
}

// Drained is the record of a drain.
type Drained struct {
	Record
	Evicted []*corev1.Pod
	// Refusal is why the API server would not evict one of those pods, or nothing.
	Refusal string
}

// VitalWrite is one that keeps a cluster alive or that an installer needs, and what became of it.
type VitalWrite struct {
	What string
	cases.Outcome
	// Timeout is how long its sender waits for an answer, where it is a heartbeat. Otherwise it is 0.
	Timeout time.Duration
	// FailedOpen are the entries that were called for it in vain.
	FailedOpen webhooks.Entries
}
