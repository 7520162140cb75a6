package operator

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/report"
)

// FirstInstall is what later installs are compared with.
type FirstInstall struct {
	// EarlyLoss says what its entries lost before anything was disturbed, or is nil.
	EarlyLoss error

	client *kube.Client
	// isDescribed is set once its entries and owners have been noted, whether or not it worked.
	isDescribed bool
	// isDisturbed is set once the harness has changed anything of it.
	isDisturbed bool
	snapshot    *webhooks.Snapshot // nil unless it worked
	unsettled   error
	baseline    webhooks.Baseline
	owners      []webhooks.Owner
	served      []schema.GroupVersionResource
	// callsBefore is the API server's count at the start, and calls that of this install once it is gone.
	callsBefore webhooks.Coverage
	calls       *webhooks.Coverage
}

func newFirstInstall(ctx context.Context, client *kube.Client) *FirstInstall {
	before, _ := observe.Coverage(ctx, client) // the checks that need the count report that it cannot be read
	return &FirstInstall{client: client, callsBefore: before}
}

func (f *FirstInstall) addTo(facts *check.Facts) {
	facts.Unsettled, facts.First, facts.Baseline, facts.Served = f.unsettled, f.snapshot, f.baseline, f.served
	if len(f.owners) > 0 {
		facts.Owners = f.owners
	}
}

// describe notes its entries and owners, from a snapshot of it as it has turned out.
func (f *FirstInstall) describe(ctx context.Context, snapshot *webhooks.Snapshot, path install.Path) (err error) {
	f.isDescribed = true
	f.baseline.Installed, f.baseline.Policies = snapshot.Entries, snapshot.Policies.InUse()
	f.baseline.Shipped, _ = path.Entries() // the install reports a package that does not render
	f.owners = lists.Map(snapshot.Backends, func(backend *webhooks.Backend) webhooks.Owner { return backend.Owner })
	f.served, err = f.client.ServedResources(ctx)
	return err
}

// follow takes in what the install does by itself, until the harness first disturbs it.
func (f *FirstInstall) follow(ctx context.Context, snapshot *webhooks.Snapshot, path install.Path) error {
	switch {
	case f.isDisturbed:
	case f.snapshot != nil:
		f.EarlyLoss = cmp.Or(f.EarlyLoss, f.baseline.KeepsInstalled(snapshot))
		f.baseline.Narrow(snapshot)
	case f.unsettled != nil:
		// An install that broke off may still be starting, and the checks that read must see how far it has come.
		return f.describe(ctx, snapshot, path)
	}
	return nil
}

// close keeps the count of its calls, before it goes.
func (f *FirstInstall) close(ctx context.Context) {
	f.isDisturbed = true
	if calls, err := f.countCalls(ctx); err == nil { // Coverage tries again, and reports
		f.calls = &calls
	}
}

func (f *FirstInstall) countCalls(ctx context.Context) (webhooks.Coverage, error) {
	if f.calls != nil {
		return *f.calls, nil
	}
	return f.callsSince(ctx)
}

// callsSince reads the calls since this install began. The API server counts by an entry's name, so on a
// cluster that was used before, its totals include the calls of earlier installs.
func (f *FirstInstall) callsSince(ctx context.Context) (webhooks.Coverage, error) {
	calls, err := observe.Coverage(ctx, f.client)
	if err != nil || !calls.Continues(f.callsBefore) {
		return calls, err
	}
	return calls.Since(f.callsBefore), nil
}

// Coverage is what the API server has called of it. Later installs are left out, since an earlier
// release's entries have the same names.
func (f *FirstInstall) Coverage(ctx context.Context) ([]report.Coverage, error) {
	calls, err := f.countCalls(ctx)
	if err != nil {
		return nil, err
	}
	return calls.Describe(f.baseline.Installed), nil
}
