package webhooks

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Rule is a judgment on a snapshot. It returns nil if it holds.
type Rule func(*Snapshot) error

// Routed holds if there is a webhook or an admission policy, and each entry's Service and port lead to Ready pods.
func Routed(snapshot *Snapshot) error {
	if len(snapshot.WithPolicies().InUse()) == 0 {
		if len(snapshot.Policies) > 0 {
			none := assert.Wanted("at least one webhook, or a policy that acts", "no webhook, and %s with no binding that enforces it", snapshot.Policies[0])
			return remedy.With(none, "Include the webhook configuration in this install path, or bind the policy, with Deny among its validationActions.")
		}
		none := assert.Wanted("at least one webhook", "that the install registered none")
		return remedy.With(none, "Include the webhook configuration in this install path, or have the operator register it.")
	}
	for _, backend := range snapshot.Backends {
		if err := Walk(backend, snapshot.At).First(Route, Readiness); err != nil {
			return fmt.Errorf("%s: %w", backend.Entries[0], err)
		}
	}
	return nil
}

// Trusted holds if every pod is Ready and serves the current certificate, and every entry trusts
// it. It judges the certificates first, since they are often why a pod is not Ready.
func Trusted(snapshot *Snapshot) error {
	for _, backend := range snapshot.Backends {
		if !backend.HasRunningPod() {
			continue
		}
		if err := Walk(backend, snapshot.At).First(Stored, Served, Trust); err != nil {
			return err
		}
	}
	return Routed(snapshot)
}

// Calm holds if no pod is terminating.
func Calm(snapshot *Snapshot) error {
	if leaving := snapshot.Leaving(); len(leaving) > 0 {
		return assert.Wanted("the old pods to end", "pod %s still terminating", leaving[0].Name)
	}
	return nil
}

// Replaced holds if none of the old pods serves any more.
func Replaced(old []*corev1.Pod) Rule {
	return func(snapshot *Snapshot) error { return NoneAmong(old, snapshot.Pods()) }
}

// Ended holds if all the old pods have finished terminating.
func Ended(old []*corev1.Pod) Rule {
	return func(snapshot *Snapshot) error {
		return NoneAmong(old, slices.Concat(snapshot.Pods(), snapshot.Leaving()))
	}
}

// NoneAmong holds if none of the old pods is present.
func NoneAmong(old, present []*corev1.Pod) error {
	for _, pod := range old {
		if ContainsPod(present, pod) {
			return assert.Wanted("the old pods to be replaced", "pod %s still there", pod.Name)
		}
	}
	return nil
}

// Undisturbed holds if the very same pods run, and none has restarted.
func Undisturbed(before, after []*corev1.Pod) error {
	for _, old := range before {
		unchanged := func(pod *corev1.Pod) bool {
			return pod.UID == old.UID && objects.Restarts(pod) == objects.Restarts(old)
		}
		if !slices.ContainsFunc(after, unchanged) {
			return assert.Wanted("no restart", "pod %s replaced or restarted", old.Name)
		}
	}
	return nil
}

// NoEntries holds if the API server has nothing left to call.
func NoEntries(snapshot *Snapshot) error {
	if left := snapshot.Entries.InUse(); len(left) > 0 {
		return assert.Wanted("no webhook entry", "%s left behind in %s", left[0], left[0].Holder)
	}
	return nil
}
