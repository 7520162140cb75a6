package checks

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"time"

	"github.com/hookproof/hookproof/internal/owners"
	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/assert"
)

var rotationNoGap = &Check{
	ID: "rotation-no-gap", Level: Recommended, Effect: Disrupts, Needs: needsWorking("secret-mounted", "rotation-converges"),
	Holds:      "No request fails during a renewal, and the old leaf verifies against the new bundle until no pod serves it.",
	How:        "Sends 10 requests a second through a renewal of the CA, and records a timeline. It judges each state before it nudges a pod, so the kubelet's delay is not hidden.",
	Why:        "A mounted Secret can take 90 s to reach a pod. If the bundle changes at once, every call in between fails.",
	InTheField: "The new CA replaces the old one in a single write. The leaf is its own CA, so each renewal changes the root.",
	Remedy:     "Publish the new CA beside the old one first, then change the leaf, and drop the old CA only once no pod serves its leaf.",
	Skip:       unless(owners.RenewsOnRequest),
	Run: func(ctx context.Context, t *Trial) (string, error) {
		var uncovered error
		timeline, err := underTraffic(ctx, t, func(start *probe.Snapshot) error {
			note := t.Watch
			t.Watch = func(snapshot *probe.Snapshot) {
				note(snapshot)
				uncovered = cmp.Or(uncovered, oldLeavesTrusted(start, snapshot))
			}
			_, _, err := renew(ctx, t, start, true, nil)
			return err
		})
		if err = cmp.Or(err, uncovered); err != nil {
			return "", err
		}
		return fmt.Sprintf("none of %d requests failed, and the old leaf stayed trusted", timeline.Requests), nil
	},
}

// oldLeavesTrusted relies on a snapshot's order: the bundle was in place before the pod served the leaf.
func oldLeavesTrusted(start, snapshot *probe.Snapshot) error {
	var old []*x509.Certificate
	for _, backend := range start.Backends {
		old = append(old, backend.Leaves()...)
	}
	for _, backend := range snapshot.Backends {
		for _, server := range backend.Servers {
			if server.Err != nil || !pki.Contains(old, server.Chain[0]) {
				continue
			}
			for _, entry := range backend.Entries {
				if err := assert.Trusted(server.Chain, entry.Bundle(), backend.DNSName(), time.Now()); err != nil {
					return fmt.Errorf("a gap in trust while pod %s served the old leaf, %s: %w", server.Pod.Name, entry, err)
				}
			}
		}
	}
	return nil
}
