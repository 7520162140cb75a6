package checks

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var unreadyWithoutTrust = &check.Check{
	ID: "unready-without-trust", Level: check.Recommended, Effect: check.Disrupts, Needs: working, NeedsWebhook: true,
	Holds:      "While its certificate and the bundle cannot agree, a new pod's probes say no. They say yes once the two can.",
	How:        "Puts a foreign CA into every admission entry, holds it there with an admission policy, and deletes the pods. It asks the new ones' probes directly, for half as long again as they usually take, and then puts the bundles back.",
	Why:        "A pod that is Ready without trust lets a rollout replace working pods with useless ones, and report success.",
	InTheField: "Readiness is a ping, or controller-runtime's StartedChecker, which handshakes with verification off.",
	Remedy:     "In the readiness check, verify the served certificate against the caBundle of each of your entries.",
	Cure:       trustCheck,
	Run: func(ctx context.Context, t *check.T) (message string, err error) {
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
		watch, err := t.Extras().WatchStarts(ctx, t.Start, false)
		if err != nil {
			return "", err
		}
		defer func() { err = errors.Join(err, watch.Stop(ctx)) }()
		undo, err := t.Plant(ctx, check.WrongBundle{Entries: entries, Bundle: pki.Encode(foreign.Cert), Frozen: true})
		if err != nil {
			return "", err
		}
		began := time.Now()
		err = newPodsSayNo(ctx, t, watch, allowed)
		watched := time.Since(began)
		if err := errors.Join(err, undo(ctx)); err != nil {
			return "", err
		}
		if err := awaitTrusted(ctx, t, watch); err != nil {
			return "", err
		}
		// A probe that waits for trust waits for the pair and the bundle, so no first start needs replaying.
		t.Feed(ctx, "ready-implies-serving/"+forcedPart, func(_ context.Context, t *check.T) (string, error) {
			message, err := judgeStarts(t, watch, watch.Seen())
			if err != nil {
				return "", check.NotRun("the foreign CA may be to blame")
			}
			return message, nil
		})
		return fmt.Sprintf("a new pod's probes said no for %.0fs without trust, and yes with it", watched.Seconds()), nil
	},
}

// awaitTrusted waits for the new pods to say yes, and ends the watch. What they wrote to their entries was
// refused or slowed until then, so they have a moment for it: the damage would else be laid on the next check.
func awaitTrusted(ctx context.Context, t *check.T, watch *check.StartWatch) error {
	trusted := check.Wait{For: "the pods to turn Ready once trusted", Until: []webhooks.Rule{allDecided(watch)}, State: check.Healthy}
	if _, err := t.Await(ctx, trusted); err != nil {
		return err
	}
	if err := watch.Stop(ctx); err != nil {
		return err
	}
	if !slices.Contains(slices.Collect(maps.Values(watch.OwnBundles)), true) {
		return nil
	}
	_, err := t.Await(ctx, check.Wait{State: check.Healthy, Timeout: time.Second, Throughout: true})
	return err
}

//go:embed trust_check.txt
var trustCheck string

// timeAllowed is ample for a pod whose probes ignore trust. A first pod may have waited a minute for the
// kubelet to bring the first certificate, which no later one does, so then a new pod is timed.
func timeAllowed(ctx context.Context, t *check.T) (time.Duration, error) {
	old := t.Start.Pods()
	took, isKnown := timeToSayYes(t.Facts(), old)
	if !isKnown {
		if _, err := t.Act(ctx, check.DeletePods{Pods: old}); err != nil {
			return 0, err
		}
		fresh, err := t.Await(ctx, check.Wait{For: "new pods to time", Until: []webhooks.Rule{webhooks.Replaced(old)}, State: check.Healthy})
		if err != nil {
			return 0, err
		}
		t.Start = fresh
		took, isKnown = timeToSayYes(t.Facts(), fresh.Pods())
		t.Notef("no pod's start had been timed, so a new pod was")
	}
	for _, pod := range t.Start.Pods() {
		if !isKnown { // only the kubelet has heard its probes
			took = max(took, objects.TimeToReady(pod))
		}
	}
	return took*3/2 + time.Second, nil
}

// timeToSayYes is the longest that the pods' probes took, and whether that is known of each.
func timeToSayYes(facts check.Facts, pods []*corev1.Pod) (longest time.Duration, isKnown bool) {
	isKnown = true
	for _, pod := range pods {
		took, wasTimed := facts.ProbeTimes[pod.UID]
		longest, isKnown = max(longest, took), isKnown && wasTimed
	}
	return longest, isKnown
}

var errNotServingYet = errors.New("no new pod serves yet")

// leastWatch lets a pod that has begun to serve finish its start, while the API server is slow.
const leastWatch = 1500 * time.Millisecond

func newPodsSayNo(ctx context.Context, t *check.T, watch *check.StartWatch, allowed time.Duration) error {
	if _, err := t.Act(ctx, check.DeletePods{Pods: t.Start.Pods()}); err != nil {
		return err
	}
	sayNo := allSayNo(watch)
	if err := freeLeasesUnlessServing(ctx, t, sayNo); err != nil {
		return err
	}
	// One that rightly never serves is given its usual time, and that of taking over a lease.
	patience := allowed + max(t.Facts().LongestLease*4/3, usualTakeover)
	last, err := t.Await(ctx, check.Wait{For: "a new pod", Until: []webhooks.Rule{sayNo, servesOrHasRun(patience, allowed)}, NoMountRefresh: true, OneLook: true})
	switch {
	case errors.Is(err, errNotServingYet) && slices.ContainsFunc(untrustedServers(last), hasRun):
		return nil
	case errors.Is(err, errNotServingYet):
		return check.NotRun("no new pod was started while the webhook was untrusted; see cold-start-recovers")
	case err != nil, someServes(last) != nil:
		return err
	}
	rest := max(allowed-longestRun(last), leastWatch)
	_, err = t.Await(ctx, check.Wait{Until: []webhooks.Rule{sayNo}, Timeout: rest, Throughout: true, NoMountRefresh: true})
	return err
}

// freeLeasesUnlessServing spares a pod that serves only as the leader the wait for its predecessor's lease.
func freeLeasesUnlessServing(ctx context.Context, t *check.T, sayNo webhooks.Rule) error {
	old := t.Start.Pods()
	servesOrIsAlone := func(snapshot *webhooks.Snapshot) error {
		if someServes(snapshot) == nil {
			return nil
		}
		return webhooks.Ended(old)(snapshot)
	}
	wait := repair(t, "the old pods to end", sayNo, servesOrIsAlone)
	wait.OneLook = true
	last, err := t.Await(ctx, wait)
	switch {
	case errors.As(err, &await.Final{}):
		return err
	case err != nil, someServes(last) == nil:
		return nil // the next wait has time for a lease to run out
	}
	_, err = t.Act(ctx, check.FreeLeases{Pods: old})
	return err
}

// usualTakeover is controller-runtime's default length of a lease, and two retries.
const usualTakeover = 20 * time.Second

// leaseRetry is how long controller-runtime may take to see that a lease is free.
const leaseRetry = 5 * time.Second

// servesOrHasRun does not wait out the whole period if the old pods have let go of their leases.
func servesOrHasRun(period, allowed time.Duration) webhooks.Rule {
	var freeSince time.Time
	return func(snapshot *webhooks.Snapshot) error {
		// One that ends itself for want of trust never runs for long.
		keepsEnding := func(server webhooks.Server) bool {
			return objects.Restarts(server.Pod) > 1 && snapshot.At.Sub(server.Pod.CreationTimestamp.Time) > period
		}
		isHeldByOld := func(lease coordinationv1.Lease) bool {
			return ptr.Deref(lease.Spec.HolderIdentity, "") != "" && objects.HolderOf(lease, snapshot.AllPods()) == nil
		}
		if freeSince.IsZero() || slices.ContainsFunc(snapshot.Leases, isHeldByOld) {
			freeSince = snapshot.At
		}
		hasHadItsTurn := min(longestRun(snapshot), snapshot.At.Sub(freeSince)) > allowed+leaseRetry
		if longestRun(snapshot) > period || hasHadItsTurn || slices.ContainsFunc(untrustedServers(snapshot), keepsEnding) {
			return nil
		}
		// A controller makes a new pod at once, or as soon as the old one has ended.
		if len(snapshot.Pods())+len(snapshot.Leaving()) == 0 {
			return await.Definite{Err: errNotServingYet}
		}
		return someServes(snapshot)
	}
}

// longestRun is the time since the first of the new servers' containers was started.
func longestRun(snapshot *webhooks.Snapshot) (longest time.Duration) {
	for _, server := range untrustedServers(snapshot) {
		longest = max(longest, objects.LongestRun(server.Pod, snapshot.At))
	}
	return longest
}

// untrustedBackends are those whose entries hold the foreign CA.
func untrustedBackends(snapshot *webhooks.Snapshot) []*webhooks.Backend {
	return slices.DeleteFunc(slices.Clone(snapshot.Backends), func(backend *webhooks.Backend) bool {
		return len(backend.Entries.OfType(webhooks.Validating, webhooks.Mutating)) == 0
	})
}

func untrustedServers(snapshot *webhooks.Snapshot) (servers []webhooks.Server) {
	for _, backend := range untrustedBackends(snapshot) {
		servers = append(servers, backend.Servers...)
	}
	return servers
}

func allSayNo(watch *check.StartWatch) webhooks.Rule {
	return func(snapshot *webhooks.Snapshot) error {
		for _, backend := range untrustedBackends(snapshot) {
			for _, start := range watch.Seen() {
				if start.SaidYes && start.Endpoint == backend.Endpoint && len(backend.Servers) > 0 {
					err := assert.Wanted("a new pod's probes to say no while no caBundle trusts it", "that those of pod %s say yes", start.Pod)
					return await.Final{Err: remedy.With(err, backend.RiskWithoutTrust()+" "+cureFor(backend))}
				}
			}
		}
		return nil
	}
}

// cureFor gives the arguments of the function in trustCheck.
func cureFor(backend *webhooks.Backend) string {
	holder := backend.Entries.OfType(webhooks.Validating, webhooks.Mutating)[0].Holder
	kind := "ValidatingWebhookConfiguration"
	if holder.Resource == objects.Mutating {
		kind = "MutatingWebhookConfiguration"
	}
	return fmt.Sprintf("Paste the function that `hookproof explain unready-without-trust` prints, and call it: mgr.AddReadyzCheck(\"trust\", trusted(mgr, %q, %q, %d))",
		kind, holder.Name, backend.Servers[0].Port)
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
