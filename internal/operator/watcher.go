package operator

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/operator/admission"
	"github.com/hookproof/hookproof/internal/operator/certs"
	"github.com/hookproof/hookproof/internal/operator/pods"
	"github.com/hookproof/hookproof/internal/operator/release"
)

// looksInARow keeps a state that flaps from counting as reached.
const looksInARow = 3

// watcher takes snapshots of the operator, and waits for its states.
type watcher struct {
	*observe.Site
	release   *release.Release
	certs     *certs.Certs
	admission *admission.Admission
	first     *FirstInstall
	restraint *admission.Restraint
	// Logs has those of the pods that an action may end, and of those that crashed.
	Logs *observe.LogKeeper
	// recording is the record of the action under way, or nil.
	recording *check.Record
	// changeover gets every snapshot while it is set.
	changeover atomic.Pointer[observe.ChangeoverWatch]
}

// tellObserver says where the release and the cases are.
func (w *watcher) tellObserver() {
	expected := observe.Expectation{Namespaces: w.release.Namespaces(), CaseNamespaces: w.admission.Namespaces.InUse()}
	expected.Prerequisites = w.certs.Definition.Prerequisites
	expected.Certificates = w.certs.Definition.Scenario.Certificates
	if set := w.release.Owners; set != nil {
		expected.Certificates = set.Certificates
	}
	w.Observer.Expect(expected)
}

// Observe takes a snapshot, and adds what only the owners and the install path know.
func (w *watcher) Observe(ctx context.Context) (*webhooks.Snapshot, error) {
	// First, so that a snapshot which counts as finished has all that the path made.
	var unfinished error
	if w.release.State >= release.Unsettled {
		unfinished = w.release.Path.Done(ctx, w.Client)
	}
	w.tellObserver()
	snapshot, err := w.Observer.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	snapshot.Unfinished = unfinished
	if w.admission.Stored.IsHeld() {
		// What the operator makes for a stored object may never run here.
		snapshot.Workloads = slices.DeleteFunc(snapshot.Workloads, func(workload webhooks.Workload) bool {
			return !webhooks.Serves(snapshot.Backends, workload) && (workload.Managed || workload.Namespace != w.release.Namespace())
		})
	}
	if err := w.certs.AddOwners(ctx, snapshot); err != nil {
		return nil, err
	}
	if watch := w.changeover.Load(); watch != nil {
		watch.Saw(snapshot)
	}
	return snapshot, nil
}

// Review is Observe, and brings what is known of the first install up to date.
func (w *watcher) Review(ctx context.Context) (*webhooks.Snapshot, error) {
	snapshot, err := w.Observe(ctx)
	if err != nil {
		return nil, err
	}
	return snapshot, w.first.follow(ctx, snapshot, w.release.Path)
}

// Await takes snapshots until the state holds several times in a row. It returns the last one, with an error too.
func (w *watcher) Await(ctx context.Context, wait check.Wait) (*webhooks.Snapshot, error) {
	return w.await(ctx, wait, w.Observe, func(context.Context) error { return nil })
}

// await calls prepareCases whenever the pods are trusted, before it sends the canaries.
func (w *watcher) await(ctx context.Context, wait check.Wait, take func(context.Context) (*webhooks.Snapshot, error), prepareCases func(context.Context) error) (last *webhooks.Snapshot, err error) {
	mounts := pods.NewMounts(w.Client)
	look := func(ctx context.Context) error {
		snapshot, err := take(ctx)
		if err != nil {
			return err
		}
		last = snapshot
		if w.recording != nil {
			w.recording.Snapshots = append(w.recording.Snapshots, snapshot)
		}
		err = w.judge(ctx, wait, snapshot, prepareCases)
		if err != nil && !wait.NoMountRefresh && w.restraint.MayTouch() {
			mounts.Refresh(ctx, snapshot)
		}
		return err
	}
	goal := await.Goal{What: wait.For, Timeout: cmp.Or(wait.Timeout, w.Timeouts.Converge), InARow: looksInARow, Changed: w.Client.NextChange}
	if wait.Throughout {
		err = w.Client.Hold(ctx, goal.Timeout, look)
		return last, err
	}
	if wait.OneLook {
		goal.InARow = 1
	}
	err = await.Until(ctx, goal, look)
	if err == nil && wait.State == check.Proven {
		_, err = w.admission.Canaries.Reconnect(ctx, last, last.Followed())
	}
	return last, err
}

func (w *watcher) judge(ctx context.Context, wait check.Wait, snapshot *webhooks.Snapshot, prepareCases func(context.Context) error) error {
	err := wait.Judge(snapshot, w.first.baseline)
	lostEntries := errors.As(err, &webhooks.Loss{})
	if wait.State < check.Healthy || err != nil && !lostEntries {
		return err
	}
	// Also while rules are missing, since an operator may derive them from these very objects.
	if err := cmp.Or(prepareCases(ctx), err); err != nil {
		return err
	}
	return w.admission.Canaries.Judge(ctx, snapshot)
}

// record does some work on an operator that is in place, with a watch on its Secrets and entries.
func (w *watcher) record(ctx context.Context, record *check.Record, work func() error) (err error) {
	record.Start, err = w.Review(ctx)
	if err != nil {
		return err
	}
	w.first.isDisturbed = true
	w.Logs.Follow(ctx, record.Start.Pods())
	watch, err := w.Observer.WatchWrites(ctx, record.Start)
	if err != nil {
		return err
	}
	w.recording = record
	err = work()
	w.recording = nil
	writes, watchErr := watch.Stop()
	record.Writes, record.PodChanges = writes, watch.PodChanges()
	return cmp.Or(err, watchErr)
}

func (w *watcher) awaitGoal(ctx context.Context, action check.Action, record *check.Record) (err error) {
	if goal := action.Goal(record, w.Timeouts); goal.For != "" {
		record.End, err = w.Await(ctx, goal)
	}
	return err
}

// followLogs comes before work that ends pods and is not recorded.
func (w *watcher) followLogs(ctx context.Context) {
	if snapshot, err := w.Observe(ctx); err == nil { // the work reports its own trouble with the cluster
		w.Logs.Follow(ctx, snapshot.Pods())
	}
}
