package certs

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/operator/install/existing"
	"github.com/hookproof/hookproof/internal/operator/owners"
	"github.com/hookproof/hookproof/internal/operator/release"
	"github.com/hookproof/hookproof/internal/testing/testcluster"
	"github.com/hookproof/hookproof/internal/testing/testsite"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// installed returns the certificates of an operator in memory. Its waits take one look.
func installed(t *testing.T, operator testcluster.Operator) (*Certs, *check.Record) {
	t.Helper()
	cluster := testcluster.New(t, operator)
	site := testsite.Site(t, cluster)
	cluster.Apply(testcluster.Manifests)
	s := scenario.New("s")
	s.Certificates.Owner = webhooks.OwnerOperator
	s.Install.Existing = &scenario.Existing{}
	set, err := owners.NewSet(s.Certificates, false)
	if err != nil {
		t.Fatal(err)
	}
	path, _ := existing.New(t.Context(), s, install.Setting{}) // it has no error
	site.Observer.Expect(observe.Expectation{Certificates: set.Certificates})
	c := &Certs{
		Site: site, Definition: release.Definition{Scenario: s, Owners: set}, Release: &release.Release{Path: path, Owners: set},
		Searches: map[string]webhooks.Search{}, Restart: func(context.Context) error { return nil },
	}
	c.Await = func(ctx context.Context, wait check.Wait) (*webhooks.Snapshot, error) {
		snapshot, err := site.Observer.Snapshot(ctx)
		if err != nil {
			return nil, err
		}
		return snapshot, cmp.Or(c.AddOwners(ctx, snapshot), wait.Judge(snapshot, webhooks.Baseline{}))
	}
	record := &check.Record{}
	record.Start, err = c.Await(t.Context(), check.Wait{State: check.Trusted})
	if err != nil {
		t.Fatal(err)
	}
	return c, record
}

func TestATriggerIsSoughtOnlyOnce(t *testing.T) {
	c, record := installed(t, testcluster.Operator{})
	if !c.NeedsSearch() {
		t.Error("no search is needed before the first renewal")
	}
	if err := c.Renew(t.Context(), check.Renew{}, record); err != nil {
		t.Fatal(err)
	}
	if c.NeedsSearch() || c.Searches["webhook"].Worked.Secret != "age" || pki.Contains(record.Start.Backends[0].Leaves(), record.End.Backends[0].Leaves()[0]) {
		t.Errorf("got the searches %+v, or the old leaf", c.Searches)
	}
}

func TestAnOperatorThatNeverRenewsGetsItsSecretBack(t *testing.T) {
	asked := 0
	onlyAtFirst := func(*corev1.Secret, bool) bool {
		asked++
		return asked == 1
	}
	c, record := installed(t, testcluster.Operator{Renews: onlyAtFirst})
	err := c.Renew(t.Context(), check.Renew{}, record)
	if !errors.As(err, new(*assert.Mismatch)) || !strings.Contains(err.Error(), "a renewed certificate") {
		t.Errorf("got %v", err)
	}
	if now := c.Observer.Latest().Backends[0]; !now.StoredChain()[0].Equal(record.Start.Backends[0].StoredChain()[0]) {
		t.Error("the Secret has another leaf")
	}
}
