// Package testsite sets the operator's parts up on a cluster in memory.
package testsite

import (
	"testing"
	"time"

	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/testing/testcluster"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Site takes whatever comes onto the cluster from now on for the operator's. Its waits are short.
func Site(t testing.TB, cluster *testcluster.Cluster) *observe.Site {
	t.Helper()
	observer, err := observe.New(t.Context(), cluster.Client, observe.Scope{})
	if err != nil {
		t.Fatal(err)
	}
	const soon = 2 * time.Second
	return &observe.Site{Client: cluster.Client, Observer: observer, Timeouts: scenario.Timeouts{Install: soon, Converge: soon, Repair: soon}}
}
