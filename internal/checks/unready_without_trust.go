package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/await"
	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/internal/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var unreadyWithoutTrust = &check.Check{
	ID: "unready-without-trust", Level: check.Recommended, Effect: check.Plants, Needs: working,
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
		foreign, err := pki.Foreign()
		if err != nil {
			return "", err
		}
		undo, err := t.Plant(ctx, check.WrongBundle{Entries: entries, Bundle: pki.Encode(foreign.Cert), Frozen: true})
		if err != nil {
			return "", err
		}
		began := time.Now()
		err = newPodsStayUnready(ctx, t)
		watched := time.Since(began)
		if err := errors.Join(err, undo(ctx)); err != nil {
			return "", err
		}
		_, err = t.Await(ctx, check.Wait{For: "the pods to turn Ready once trusted", State: check.Healthy})
		return fmt.Sprintf("a new pod stayed unready for %.0fs without trust, and turned Ready with it", watched.Seconds()), err
	},
}

var errNotServingYet = errors.New("no new pod serves yet")

func newPodsStayUnready(ctx context.Context, t *check.T) error {
	if _, err := t.Act(ctx, check.DeletePods{Pods: t.Start.Pods()}); err != nil {
		return err
	}
	// The clock starts when the server listens. One that rightly never gets so far is given the
	// whole time in which a healthy pod must be Ready.
	last, err := t.Await(ctx, check.Wait{For: "a new pod", Until: []webhooks.Rule{allUnready, someServes}, HandsOff: true})
	switch {
	case err == nil:
		period := timeToTurnReady(t.Start.Pods(), t.Facts().Sightings)
		_, err = t.Await(ctx, check.Wait{Until: []webhooks.Rule{allUnready}, Timeout: period, Throughout: true, HandsOff: true})
		return err
	case !errors.Is(err, errNotServingYet):
		return err
	case slices.ContainsFunc(untrustedServers(last), hasRun):
		return nil
	}
	return check.NotRun("no new pod was started while the webhook was untrusted; see cold-start-recovers")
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
func timeToTurnReady(pods []*corev1.Pod, sightings []webhooks.Sighting) time.Duration {
	var longest time.Duration
	for _, pod := range pods {
		for _, container := range pod.Spec.Containers {
			var seconds int32
			for _, probe := range []*corev1.Probe{container.StartupProbe, container.ReadinessProbe} {
				if probe != nil {
					seconds += probe.InitialDelaySeconds + probe.PeriodSeconds*probe.SuccessThreshold
				}
			}
			longest = max(longest, time.Duration(seconds)*time.Second)
		}
	}
	for _, sighting := range sightings {
		longest = max(longest, sighting.Startup*3/2)
	}
	return longest + 2*time.Second
}
