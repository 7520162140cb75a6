package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var unreadyWithoutTrust = &check.Check{
	ID: "unready-without-trust", Level: check.Recommended, Effect: check.Disrupts, Needs: working,
	Holds:      "While its certificate and the bundle cannot agree, a new pod stays unready. It turns Ready once they can.",
	How:        "Puts a foreign CA into every admission entry, holds it there with an admission policy, and deletes the pods. It watches the new ones for some probe periods, then puts the bundles back.",
	Why:        "A pod that is Ready without trust lets a rollout replace working pods with useless ones, and report success.",
	InTheField: "Readiness is a ping, or controller-runtime's StartedChecker, which handshakes with verification off.",
	Remedy:     "In the readiness check, verify the served certificate against the caBundle of each of your entries.",
	Run: func(ctx context.Context, t *check.T) (string, error) {
		// A CRD is left alone, or the operator could not even list its objects.
		entries := admissionEntries(t.Start)
		if len(entries) == 0 {
			return "", check.Skipped("there is no validating or mutating entry")
		}
		allowed, err := timeAllowed(ctx, t)
		if err != nil {
			return "", err
		}
		foreign, err := pki.Foreign()
		if err != nil {
			return "", err
		}
		undo, err := t.Plant(ctx, check.WrongBundle{Entries: entries, Bundle: pki.Encode(foreign.Cert), Frozen: true})
		if err != nil {
			return "", err
		}
		began := time.Now()
		err = newPodsStayUnready(ctx, t, allowed)
		watched := time.Since(began)
		if err := errors.Join(err, undo(ctx)); err != nil {
			return "", err
		}
		_, err = t.Await(ctx, check.Wait{For: "the pods to turn Ready once trusted", State: check.Healthy})
		return fmt.Sprintf("a new pod stayed unready for %.0fs without trust, and turned Ready with it", watched.Seconds()), err
	},
}

// worthTiming is how much longer than its probes a pod must have taken, for a trial with a new one to save time.
const worthTiming = 45 * time.Second

// timeAllowed is timeToTurnReady. A first pod may have waited a minute or more for the kubelet to
// bring the first certificate, which no later one does, so then a new pod is timed.
func timeAllowed(ctx context.Context, t *check.T) (time.Duration, error) {
	var startups []time.Duration
	for _, sighting := range t.Facts().Sightings {
		startups = append(startups, sighting.Startup)
	}
	old := t.Start.Pods()
	if allowed := timeToTurnReady(old, startups); allowed < timeToTurnReady(old, nil)+worthTiming {
		return allowed, nil
	}
	if _, err := t.Act(ctx, check.DeletePods{Pods: old}); err != nil {
		return 0, err
	}
	fresh, err := t.Await(ctx, check.Wait{For: "new pods to time", Until: []webhooks.Rule{webhooks.Replaced(old)}, State: check.Healthy})
	if err != nil {
		return 0, err
	}
	t.Start, startups = fresh, nil
	for _, pod := range fresh.Pods() {
		startups = append(startups, objects.TimeToReady(pod))
	}
	allowed := timeToTurnReady(fresh.Pods(), startups)
	t.Notef("the first pod was slow to start, so a new pod was timed; one is allowed %.0fs", allowed.Seconds())
	return allowed, nil
}

var errNotServingYet = errors.New("no new pod serves yet")

func newPodsStayUnready(ctx context.Context, t *check.T, allowed time.Duration) error {
	if _, err := t.Act(ctx, check.DeletePods{Pods: t.Start.Pods()}); err != nil {
		return err
	}
	takeover := max(t.Facts().LongestLease*4/3, usualTakeover)
	// One that rightly never serves is given the time in which a pod turns Ready, and that of taking over a lease.
	last, err := t.Await(ctx, check.Wait{For: "a new pod", Until: []webhooks.Rule{allUnready, servesOrHasRun(allowed + takeover)}, NoMountRefresh: true})
	switch {
	case errors.Is(err, errNotServingYet) && slices.ContainsFunc(untrustedServers(last), hasRun):
		return nil
	case errors.Is(err, errNotServingYet):
		return check.NotRun("no new pod was started while the webhook was untrusted; see cold-start-recovers")
	case err != nil, someServes(last) != nil:
		return err
	}
	// The time since the container's start counts, but once it listens it has at least one more round of probes.
	rest := max(allowed-longestRun(last), probePeriod(t.Start.Pods())+2*time.Second)
	_, err = t.Await(ctx, check.Wait{Until: []webhooks.Rule{allUnready}, Timeout: rest, Throughout: true, NoMountRefresh: true})
	return err
}

// usualTakeover is controller-runtime's default length of a lease, and two retries.
const usualTakeover = 20 * time.Second

func servesOrHasRun(period time.Duration) webhooks.Rule {
	return func(snapshot *webhooks.Snapshot) error {
		// One that ends itself for want of trust never runs for long.
		keepsEnding := func(server webhooks.Server) bool {
			return objects.Restarts(server.Pod) > 1 && snapshot.At.Sub(server.Pod.CreationTimestamp.Time) > period
		}
		if longestRun(snapshot) > period || slices.ContainsFunc(untrustedServers(snapshot), keepsEnding) {
			return nil
		}
		return someServes(snapshot)
	}
}

// longestRun is the time since the first of the new servers' containers was started.
func longestRun(snapshot *webhooks.Snapshot) (longest time.Duration) {
	for _, server := range untrustedServers(snapshot) {
		for _, status := range server.Pod.Status.ContainerStatuses {
			isServer := server.Container == nil || server.Container.Name == status.Name
			if running := status.State.Running; isServer && running != nil && !running.StartedAt.IsZero() {
				longest = max(longest, snapshot.At.Sub(running.StartedAt.Time))
			}
		}
	}
	return longest
}

// probePeriod is the longest that a pod which would pass all its probes can stay unready, delays aside.
func probePeriod(pods []*corev1.Pod) time.Duration {
	return longestProbing(pods, func(probe *corev1.Probe) int32 { return probe.PeriodSeconds * probe.SuccessThreshold })
}

func longestProbing(pods []*corev1.Pod, secondsOf func(*corev1.Probe) int32) (longest time.Duration) {
	for _, pod := range pods {
		for _, container := range pod.Spec.Containers {
			var seconds int32
			for _, probe := range []*corev1.Probe{container.StartupProbe, container.ReadinessProbe} {
				if probe != nil {
					seconds += secondsOf(probe)
				}
			}
			longest = max(longest, time.Duration(seconds)*time.Second)
		}
	}
	return longest
}

// untrustedServers are those behind the entries that hold the foreign CA.
func untrustedServers(snapshot *webhooks.Snapshot) (servers []webhooks.Server) {
	for _, backend := range snapshot.Backends {
		if len(backend.Entries.OfType(webhooks.Validating, webhooks.Mutating)) > 0 {
			servers = append(servers, backend.Servers...)
		}
	}
	return servers
}

func allUnready(snapshot *webhooks.Snapshot) error {
	for _, server := range untrustedServers(snapshot) {
		if objects.IsReady(server.Pod) {
			return await.Final{Err: assert.Wanted("a new pod to stay unready while no caBundle trusts it", "%s Ready", server)}
		}
	}
	return nil
}

func someServes(snapshot *webhooks.Snapshot) error {
	if slices.ContainsFunc(untrustedServers(snapshot), func(server webhooks.Server) bool { return server.Err == nil }) {
		return nil
	}
	return errNotServingYet
}

func hasRun(server webhooks.Server) bool {
	return slices.ContainsFunc(objects.ContainerStatuses(server.Pod), func(status corev1.ContainerStatus) bool {
		return status.State.Running != nil || status.State.Terminated != nil || status.RestartCount > 0
	})
}

// timeToTurnReady is ample for a pod whose readiness ignores trust: its probes' delays and periods,
// or half as long again as such a pod has taken in this run.
func timeToTurnReady(pods []*corev1.Pod, startups []time.Duration) time.Duration {
	longest := longestProbing(pods, func(probe *corev1.Probe) int32 {
		return probe.InitialDelaySeconds + probe.PeriodSeconds*probe.SuccessThreshold
	})
	for _, startup := range startups {
		longest = max(longest, startup*3/2)
	}
	return longest + 2*time.Second
}
