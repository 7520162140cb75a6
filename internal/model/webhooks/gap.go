package webhooks

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Write is one change of a Secret, a webhook configuration or a CRD.
type Write struct {
	objects.Ref
	At time.Time
	// Before is nil for a creation, and After for a deletion.
	Before, After *Content
}

// Content is what trust depends on in an object.
type Content struct {
	Data    map[string][]byte // of a Secret
	Entries Entries
}

// History is all that was seen during an action.
type History struct {
	Start, End *Snapshot
	// Snapshots are those taken in between, each before any pod was nudged.
	Snapshots []*Snapshot
	// Writes come from watches, so none is missed. Those of one object are in order.
	Writes []Write
	// PodChanges come from a watch too.
	PodChanges []PodChange
}

// PodChange is a pod behind a webhook as it was at some time.
type PodChange struct {
	At          time.Time
	Name, State string
}

// StateOf says in a word whether a pod gets calls.
func StateOf(pod *corev1.Pod) string {
	switch {
	case pod.DeletionTimestamp != nil:
		return "terminating"
	case objects.IsReady(pod):
		return "Ready"
	}
	return "not Ready"
}

const overlapAdvice = "Publish the new CA beside the old one first, then change the leaf, and drop the old CA only once no pod serves its leaf."

// EarlyLeafAdvice is for a pod that serves a new leaf before the bundles trust it.
const EarlyLeafAdvice = "Serve a new leaf only once every caBundle holds its CA."

// NoGap holds if the certificates changed in an order that leaves no served leaf untrusted.
func (h History) NoGap() error {
	for _, backend := range h.Start.Backends {
		if err := h.overlapped(backend); err != nil {
			return remedy.With(err, overlapAdvice)
		}
	}
	for _, snapshot := range h.Snapshots {
		if err := OldLeavesTrusted(h.Start, snapshot); err != nil {
			return remedy.With(err, overlapAdvice)
		}
		if err := newLeavesTrusted(h.Start, snapshot); err != nil {
			return remedy.With(err, EarlyLeafAdvice)
		}
	}
	return nil
}

// overlapped holds if each entry trusted the old leaf until it trusted both that and the new. A bundle
// and a pod cannot change at the same instant, so otherwise there was a gap, however short.
func (h History) overlapped(before *Backend) error {
	after := h.End.Backend(before.Endpoint)
	if after == nil {
		return nil // a lost entry is the baseline's finding
	}
	oldChain, newChain := before.CurrentChain(), after.CurrentChain()
	for _, entry := range before.Entries {
		for _, bundle := range h.bundlesOf(entry) {
			if err := assert.Trusted(oldChain, bundle, before.ServerName(), h.End.At); err != nil {
				return fmt.Errorf("a gap in trust, since %s dropped the old leaf before it trusted the old and the new together: %w", entry, err)
			}
			if assert.Trusted(newChain, bundle, before.ServerName(), h.End.At) == nil {
				break
			}
		}
	}
	return nil
}

// bundlesOf lists every bundle that an entry has had.
func (h History) bundlesOf(entry Entry) [][]byte {
	states := []Entries{h.Start.Entries}
	for _, write := range h.Writes {
		if write.After != nil && write.Resource == entry.Holder.Resource && (write.Ref == entry.Holder || !h.wasThere(write.Ref)) {
			states = append(states, write.After.Entries)
		}
	}
	var bundles [][]byte
	for _, entries := range append(states, h.End.Entries) {
		if then, found := entries.Find(entry); found {
			bundles = append(bundles, then.Bundle())
		}
	}
	return bundles
}

func (h History) wasThere(holder objects.Ref) bool {
	return slices.Contains(h.Start.Entries.Holders(), holder)
}

// OldLeavesTrusted holds if each pod that still serves a leaf of the start is still trusted.
func OldLeavesTrusted(start, snapshot *Snapshot) error {
	old := lists.Gather(start.Backends, (*Backend).Leaves)
	return servedTrusted(snapshot, "the old leaf", func(server Server) bool { return pki.Contains(old, server.Chain[0]) })
}

// newLeavesTrusted leaves out pods that are not Ready, since those get no calls yet.
func newLeavesTrusted(start, snapshot *Snapshot) error {
	old := lists.Gather(start.Backends, (*Backend).Leaves)
	return servedTrusted(snapshot, "a new leaf before the bundle trusted it", func(server Server) bool {
		return objects.IsReady(server.Pod) && !pki.Contains(old, server.Chain[0])
	})
}

func servedTrusted(snapshot *Snapshot, what string, concerned func(Server) bool) error {
	for _, backend := range snapshot.Backends {
		for _, server := range backend.Servers {
			if server.Err != nil || !concerned(server) {
				continue
			}
			if err := backend.Trusts(server.Chain, snapshot.At); err != nil {
				return fmt.Errorf("a gap in trust while %s served %s, %w", server, what, err)
			}
		}
	}
	return nil
}
