package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/await"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/assert"
)

var unreadyWithoutTrust = &Check{
	ID: "unready-without-trust", Level: Recommended, Effect: Plants, Needs: working,
	Holds:      "While its certificate and the bundle cannot agree, a new pod stays unready. It turns Ready once they can.",
	How:        "Puts a foreign CA into every admission entry, holds it there with an admission policy, and deletes the pods. It watches the new ones for some probe periods, then puts the bundles back.",
	Why:        "A pod that is Ready without trust lets a rollout replace working pods with useless ones, and report success.",
	InTheField: "Readiness is a ping, or controller-runtime's StartedChecker, which handshakes with verification off.",
	Remedy:     "In the readiness check, verify the served certificate against the caBundle of each of your entries.",
	Run: func(ctx context.Context, t *Trial) (string, error) {
		// A CRD is left alone, or the operator could not even list its objects.
		entries := admissionEntries(t.Start)
		if len(entries) == 0 {
			return "", skipped("there is no validating or mutating entry")
		}
		foreign, err := pki.Foreign()
		if err != nil {
			return "", err
		}
		var watched time.Duration
		err = whileFrozen(ctx, t, entries,
			func(entry probe.Entry) error { return probe.SetBundle(ctx, t.Kube, entry, pki.Encode(foreign.Cert)) },
			func(entry probe.Entry) error { return probe.SetBundle(ctx, t.Kube, entry, entry.Bundle()) },
			func() (err error) {
				watched, err = newPodsStayUnready(ctx, t)
				return err
			})
		if err != nil {
			return "", err
		}
		_, err = t.AwaitHealthy(ctx, "the pods to turn Ready once trusted")
		return fmt.Sprintf("a new pod stayed unready for %.0fs without trust, and turned Ready with it", watched.Seconds()), err
	},
}

func newPodsStayUnready(ctx context.Context, t *Trial) (time.Duration, error) {
	old := t.Start.Pods()
	for _, pod := range old {
		if err := t.Kube.Delete(ctx, objects.PodRef(pod)); err != nil {
			return 0, err
		}
	}
	serving, started := false, false
	unready := func(ctx context.Context) error {
		snapshot, err := t.Observer.Snapshot(ctx)
		if err != nil {
			return err
		}
		for _, backend := range snapshot.Backends {
			if !slices.ContainsFunc(backend.Entries, func(entry probe.Entry) bool { return entry.Holder.Resource != objects.CRDs }) {
				continue
			}
			for _, server := range backend.Servers {
				if objects.IsReady(server.Pod) {
					return await.Final{Err: assert.Wanted("a new pod to stay unready while no caBundle trusts it", "pod %s Ready", server.Pod.Name)}
				}
				started, serving = started || hasRun(server.Pod), serving || server.Err == nil
			}
		}
		return nil
	}
	// The clock starts when the server listens. One that rightly never gets so far is given the
	// whole time in which a healthy pod must be Ready.
	began, waiting := time.Now(), errors.New("no new pod serves yet")
	err := t.Kube.Await(ctx, "a new pod", t.Timeouts().Converge, func(ctx context.Context) error {
		if err := unready(ctx); err != nil || serving {
			return err
		}
		return waiting
	})
	switch {
	case err == nil:
		err = t.Kube.Hold(ctx, timeToTurnReady(t, old), unready)
	case errors.Is(err, waiting) && !started:
		return 0, notRun("no new pod was started while the webhook was untrusted; see cold-start-recovers")
	case errors.Is(err, waiting):
		err = nil
	}
	return time.Since(began), err
}

func hasRun(pod *corev1.Pod) bool {
	return slices.ContainsFunc(objects.ContainerStatuses(pod), func(status corev1.ContainerStatus) bool {
		return status.State.Running != nil || status.State.Terminated != nil || status.RestartCount > 0
	})
}

// timeToTurnReady is ample for a pod whose readiness ignores trust: its probes' delays and periods,
// or half as long again as such a pod has taken in this run.
func timeToTurnReady(t *Trial, pods []*corev1.Pod) time.Duration {
	var longest time.Duration
	for _, pod := range pods {
		for _, container := range pod.Spec.Containers {
			var seconds int32
			for _, check := range []*corev1.Probe{container.StartupProbe, container.ReadinessProbe} {
				if check != nil {
					seconds += check.InitialDelaySeconds + check.PeriodSeconds*check.SuccessThreshold
				}
			}
			longest = max(longest, time.Duration(seconds)*time.Second)
		}
	}
	for _, sighting := range t.Readiness.Sightings() {
		longest = max(longest, sighting.Startup*3/2)
	}
	return longest + 2*time.Second
}
