package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

// forcedPart is that of ready-implies-serving which another check's restart can show.
const forcedPart = "forced"

// secretDelay is how long a new pod runs before its Secret may reach it, unless its probes are known to take longer.
const secretDelay = 5 * time.Second

// forceStart has a new pod start behind each backend, while all that it may wait for is slow.
func forceStart(ctx context.Context, t *check.T) (message string, err error) {
	if err := t.Restore(ctx); err != nil {
		return "", err
	}
	watch, err := t.Extras().WatchStarts(ctx, t.Start, false)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, watch.Stop(ctx)) }()
	first := firstStartOf(t, watch)
	if len(first.secrets)+len(first.bundles) == 0 {
		_, err = t.Act(ctx, check.Restart{NoWait: true})
	} else {
		err = first.replay(ctx)
	}
	if err == nil {
		err = awaitDecided(ctx, t, watch, 0)
	}
	if err != nil {
		return "", check.NotRun("no new pod came far enough to be judged: " + err.Error())
	}
	return judgeStarts(t, watch, slices.DeleteFunc(watch.Seen(), first.isExcused))
}

// firstStart is what a first install lacks, and a later pod finds in place.
type firstStart struct {
	t       *check.T
	watch   *check.StartWatch
	secrets []check.LateSecret
	// bundles are the entries whose caBundle the pod itself fills.
	bundles webhooks.Entries
	// wasHelped is set if hookproof had to put the bundles back.
	wasHelped bool
}

func firstStartOf(t *check.T, watch *check.StartWatch) *firstStart {
	first, facts := &firstStart{t: t, watch: watch}, t.Facts()
	if facts.Existing() {
		return first // with no package, nobody knows how it began
	}
	for _, backend := range t.Start.BySecret() {
		if data, canBeLate := backend.SecretCanBeLate(facts.Shipped); canBeLate {
			first.secrets = append(first.secrets, check.LateSecret{Backend: backend, Data: data, Frozen: !backend.Owner.IsOperator()})
		}
	}
	for _, backend := range t.Start.Backends {
		if watch.OwnBundles[backend.Endpoint] {
			first.bundles = append(first.bundles, backend.FilledLater(facts.Baseline.Shipped)...)
		}
	}
	return first
}

// isExcused holds for a pod that never wrote the bundle which it was blamed for.
func (f *firstStart) isExcused(start webhooks.Start) bool { return f.wasHelped && start.AwaitsBundle }

// replay starts the pods without those parts, and puts back whatever the operator does not make by itself.
func (f *firstStart) replay(ctx context.Context) error {
	t := f.t
	// An old pod would repair them.
	if _, err := t.Act(ctx, check.Stop{}); err != nil {
		return err
	}
	if _, err := t.Act(ctx, check.FreeLeases{Pods: t.Start.Pods()}); err != nil {
		return err
	}
	restoreBundles, err := t.Plant(ctx, check.WrongBundle{Entries: f.bundles})
	if err != nil {
		return err
	}
	err = f.startWithoutSecrets(ctx)
	if err == nil && len(f.bundles) > 0 {
		f.wasHelped = awaitDecided(ctx, t, f.watch, t.Facts().Timeouts.Converge) != nil
	}
	if err != nil || f.wasHelped {
		return errors.Join(err, restoreBundles(ctx))
	}
	return nil
}

func (f *firstStart) startWithoutSecrets(ctx context.Context) (err error) {
	t := f.t
	for _, late := range f.secrets {
		restore, plantErr := t.Plant(ctx, late)
		if plantErr != nil {
			return plantErr
		}
		defer func() { err = errors.Join(err, f.restoreIfLacking(ctx, late.Backend, restore)) }()
	}
	if _, err := t.Act(ctx, check.Start{}); err != nil || len(f.secrets) == 0 {
		return err
	}
	known, _ := timeToSayYes(t.Facts(), t.Start.Pods())
	delay := max(secretDelay, known)
	isOver := func(snapshot *webhooks.Snapshot) error {
		if allDecided(f.watch)(snapshot) == nil || slices.ContainsFunc(snapshot.Pods(), hasStartedFor(delay, snapshot.At)) {
			return nil
		}
		return errors.New("no new pod has started")
	}
	_, err = t.Await(ctx, check.Wait{For: "a pod that lacks its Secret", Until: []webhooks.Rule{isOver}, NoMountRefresh: true, OneLook: true})
	return err
}

// restoreIfLacking leaves a pair that the operator has made, since the old one would only be a further change.
func (f *firstStart) restoreIfLacking(ctx context.Context, before *webhooks.Backend, restore func(context.Context) error) error {
	snapshot, err := f.t.Observe(ctx)
	if err != nil {
		return errors.Join(err, restore(ctx))
	}
	if now := snapshot.Backend(before.Endpoint); now != nil && len(now.StoredChain()) > 0 {
		return nil
	}
	if err := restore(ctx); err != nil {
		return err
	}
	// One that has ended for want of it would wait out a back-off.
	crashed := slices.DeleteFunc(snapshot.Pods(), func(pod *corev1.Pod) bool { return objects.Restarts(pod) == 0 })
	_, err = f.t.Act(ctx, check.DeletePods{Pods: crashed})
	return err
}

// hasStartedFor counts an init container too, which may itself be waiting for the Secret.
func hasStartedFor(period time.Duration, now time.Time) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(objects.ContainerStatuses(pod), func(status corev1.ContainerStatus) bool {
			running := status.State.Running
			return status.RestartCount > 0 || running != nil && now.Sub(running.StartedAt.Time) > period
		})
	}
}

func awaitDecided(ctx context.Context, t *check.T, watch *check.StartWatch, timeout time.Duration) error {
	_, err := t.Await(ctx, check.Wait{For: "a new pod to say yes and answer", Until: []webhooks.Rule{allDecided(watch)}, Timeout: timeout, OneLook: true})
	return err
}

// allDecided holds once some pod has failed, or each backend has a new pod that has answered.
func allDecided(watch *check.StartWatch) webhooks.Rule {
	return func(snapshot *webhooks.Snapshot) error {
		starts := watch.Seen()
		if slices.ContainsFunc(starts, func(start webhooks.Start) bool { return start.IsDecided() && start.Failure != nil }) {
			return nil
		}
		for _, backend := range snapshot.Backends {
			own := slices.DeleteFunc(slices.Clone(starts), func(start webhooks.Start) bool { return start.Endpoint != backend.Endpoint })
			switch {
			case backend.Exposed == nil, slices.ContainsFunc(own, webhooks.Start.IsDecided):
			case len(own) == 0:
				return fmt.Errorf("%s has no new pod", backend)
			case !own[0].SaidYes:
				return assert.Wanted("the probes of pod "+own[0].Pod+" to say yes", "that they still say no")
			default:
				return fmt.Errorf("pod %s has not answered: %w", own[0].Pod, cmp.Or(own[0].Failure, own[0].Err, errors.New("it is still being asked")))
			}
		}
		return nil
	}
}

// judgeStarts says no more than was forced and sent.
func judgeStarts(t *check.T, watch *check.StartWatch, starts []webhooks.Start) (string, error) {
	world, answer := "with the API server held", "reviews"
	if watch.NotSlowed != nil {
		world = "though the API server could not be slowed"
		t.Notef("the API server could not be slowed: %v", watch.NotSlowed)
	}
	starts = slices.DeleteFunc(starts, func(start webhooks.Start) bool { return !start.IsDecided() })
	for _, start := range starts {
		if start.Failure != nil {
			advice := readyOnlyWhenServing
			if start.AwaitsBundle {
				advice = readyOnlyWhenTrusted
			}
			return "", remedy.With(fmt.Errorf("pod %s, %s after its probes said yes, %s: %w", start.Pod, webhooks.StartGrace, world, start.Failure), advice)
		}
		if start.Reviews == 0 {
			answer = "a handshake, for want of a valid object to send,"
		}
		t.Notef("pod %s answered a handshake and %s as soon as its probes said yes", start.Pod, check.Count(start.Reviews, "review", "reviews"))
	}
	if len(starts) == 0 {
		return "", check.NotRun("the new pod did not fill its caBundle as it had at the install, so its start could not be judged")
	}
	return fmt.Sprintf("a new pod answered %s as soon as its probes said yes, %s", answer, world), nil
}
