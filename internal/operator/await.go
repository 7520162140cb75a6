package operator

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/await"
	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/webhooks"
)

const (
	// looksInARow keeps a state that flaps from counting as reached.
	looksInARow = 3
	nudgeEvery  = time.Second
	// At first a pod is nudged only once the bundles trust its next leaf, or the harness would cause
	// a gap itself. But some operators write the bundle from their mounted files.
	nudgeAnyway = 3 * time.Second
)

// Await takes snapshots until the state holds several times in a row. It returns the last one, with an error too.
func (o *Operator) Await(ctx context.Context, wait check.Wait) (*webhooks.Snapshot, error) {
	return o.await(ctx, wait, looksInARow)
}

func (o *Operator) await(ctx context.Context, wait check.Wait, inARow int) (*webhooks.Snapshot, error) {
	var last *webhooks.Snapshot
	began := time.Now()
	look := func(ctx context.Context) error {
		snapshot, err := o.Observe(ctx)
		if err != nil {
			return err
		}
		last = snapshot
		if o.recording != nil {
			o.recording.Snapshots = append(o.recording.Snapshots, snapshot)
		}
		err = o.judge(ctx, wait, snapshot)
		if err != nil && !wait.HandsOff && o.mayTouch() {
			o.nudge(ctx, snapshot, began)
		}
		return err
	}
	timeout := cmp.Or(wait.Timeout, o.timeouts().Converge)
	if wait.Throughout {
		err := o.client.Hold(ctx, timeout, look)
		return last, err
	}
	err := await.Until(ctx, await.Goal{What: wait.For, Timeout: timeout, InARow: inARow, Changed: o.client.NextChange}, look)
	if err == nil && wait.State == check.Proven {
		_, err = o.reconnect(ctx, last, last.Followed())
	}
	return last, err
}

func (o *Operator) judge(ctx context.Context, wait check.Wait, snapshot *webhooks.Snapshot) error {
	err := wait.Judge(snapshot, o.first.baseline)
	lostEntries := errors.As(err, &webhooks.Loss{})
	if wait.State < check.Healthy || err != nil && !lostEntries {
		return err
	}
	// Also while rules are missing, since an operator may derive them from these very objects.
	if err := cmp.Or(o.prepareCases(ctx, snapshot.Entries), err); err != nil {
		return err
	}
	return o.admissionWorks(ctx, snapshot)
}

// nudge saves the minute or more that the kubelet takes to refresh a mounted Secret.
func (o *Operator) nudge(ctx context.Context, snapshot *webhooks.Snapshot, began time.Time) {
	for _, backend := range snapshot.Backends {
		stored := backend.StoredChain()
		if len(stored) == 0 {
			continue
		}
		nextIsTrusted := backend.Trusts(stored, snapshot.At) == nil
		for _, server := range backend.Servers {
			pod := server.Pod
			if pod.Status.Phase != corev1.PodRunning || !slices.Contains(objects.MountedSecrets(pod), backend.SecretName) {
				continue
			}
			onlyMountIsBehind := nextIsTrusted && server.Err == nil && !server.Chain[0].Equal(stored[0])
			isDue := onlyMountIsBehind || time.Since(began) > nudgeAnyway
			if isDue && time.Since(o.nudged[pod.UID]) > nudgeEvery {
				o.nudged[pod.UID] = time.Now()
				_ = o.client.Touch(ctx, objects.PodRef(pod)) // without it the wait is only longer
			}
		}
	}
}
