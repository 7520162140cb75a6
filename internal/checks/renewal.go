package checks

import (
	"context"
	"crypto/x509"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/pkg/assert"
)

// renew asks for one renewal of every Secret, and waits until it has reached every pod and bundle.
// seen are the leaves that do not count as new; it is returned with this round's added.
func renew(ctx context.Context, t *Trial, start *probe.Snapshot, newCA bool, seen []*x509.Certificate) (*probe.Snapshot, []*x509.Certificate, error) {
	t.Readiness.Drain() // so that no handshake straddles the renewal
	earlierCAs := map[objects.Ref][]*x509.Certificate{}
	for _, backend := range start.Backends {
		seen = append(seen, backend.Leaves()...)
	}
	for _, backend := range start.BySecret() {
		before, err := t.Owner.Authorities(ctx, t.Env(), backend)
		if err != nil {
			return nil, nil, err
		}
		renewal, err := t.Owner.Renew(ctx, t.Env(), backend, newCA)
		if err != nil {
			return nil, nil, err
		}
		if seen = append(seen, renewal.Planted...); renewal.NewCA {
			earlierCAs[backend.SecretRef()] = slices.Concat(before, renewal.Planted)
		}
	}
	renewed := func(ctx context.Context, snapshot *probe.Snapshot) error {
		for _, backend := range snapshot.Backends {
			if err := isRenewed(ctx, t, backend, seen, earlierCAs[backend.SecretRef()]); err != nil {
				return err
			}
		}
		return nil
	}
	end, err := t.Await(ctx, "the renewal to converge", t.Timeouts().Converge, renewed, t.Healthy)
	if err == nil {
		_, err = t.ProveConnection(ctx, end)
	}
	return end, seen, err
}

func isRenewed(ctx context.Context, t *Trial, backend *probe.Backend, seen, earlierCAs []*x509.Certificate) error {
	if stored := backend.Chain(); len(stored) > 0 && pki.Contains(seen, stored[0]) {
		return assert.Wanted("a renewed certificate in Secret "+backend.SecretName, "%s still there, valid until %s",
			pki.Describe(stored[0]), stored[0].NotAfter.Format(time.RFC3339))
	}
	for _, server := range backend.Servers {
		if server.Err == nil && pki.Contains(seen, server.Chain[0]) {
			return assert.Wanted("pod "+server.Pod.Name+" to serve the renewed certificate", "it still serving %s", pki.Describe(server.Chain[0]))
		}
	}
	authorities, err := t.Owner.Authorities(ctx, t.Env(), backend)
	if err != nil || len(authorities) == 0 {
		return err
	}
	if earlierCAs != nil && len(pki.Without(authorities, earlierCAs)) == 0 {
		return assert.Wanted("a renewed CA", "still only %s", pki.Describe(authorities...))
	}
	return bundlesHold(ctx, t, backend, assert.BundleHolds)
}

// undisturbed holds if the very same pods run, and none has restarted.
func undisturbed(before, after []*corev1.Pod) error {
	for _, old := range before {
		survivors := subject.Survivors([]*corev1.Pod{old}, after)
		if len(survivors) == 0 || objects.Restarts(survivors[0]) != objects.Restarts(old) {
			return assert.Wanted("no restart", "pod %s replaced or restarted", old.Name)
		}
	}
	return nil
}
