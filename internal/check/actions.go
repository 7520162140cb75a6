package check

import (
	"crypto/x509"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/webhooks"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Action is something that is done to the operator.
type Action interface {
	// Goal is the state in which it has finished, given what was recorded when it had been started.
	Goal(*Record, scenario.Timeouts) Wait
}

// atOnce is for actions that have finished when they return.
type atOnce struct{}

func (atOnce) Goal(*Record, scenario.Timeouts) Wait { return Wait{} }

// rollout nudges no pod, so that an install takes as long as it would for a user.
func rollout(what string, timeouts scenario.Timeouts) Wait {
	return Wait{For: what + " to finish (timeouts.install)", State: RolledOut, Timeout: timeouts.Install, HandsOff: true}
}

// Install makes one attempt to install the present release.
type Install struct {
	// OverLeftovers says that a stale bundle is the caller's finding, so the new pods are not sighted.
	OverLeftovers bool
	// Again says that this release has been installed unaided before, so its pods are nudged. Where a
	// pod waits for its mount, the verdict would otherwise depend on when the kubelet next looks.
	Again bool
	// Wait is Helm's --wait, for a chart.
	Wait bool
}

// Goal is the end of the rollout.
func (i Install) Goal(_ *Record, timeouts scenario.Timeouts) Wait {
	goal := rollout("the install", timeouts)
	goal.HandsOff = !i.Again
	return goal
}

// InstallElsewhere is Install in another namespace and under another name. Its pods are not sighted.
type InstallElsewhere struct{ Install }

// InstallEarlier installs the scenario's earlier release. Its pods are not sighted.
type InstallEarlier struct{}

// Goal leaves the cases out, since today's need not be that release's.
func (InstallEarlier) Goal(_ *Record, timeouts scenario.Timeouts) Wait {
	return Wait{For: "the earlier release to serve", State: Trusted, Timeout: timeouts.Install + timeouts.Converge}
}

// Upgrade goes from the earlier release to the present one.
type Upgrade struct{}

// Goal is the end of the rollout.
func (Upgrade) Goal(_ *Record, timeouts scenario.Timeouts) Wait {
	return rollout("the upgrade", timeouts)
}

// Rollback goes back to the earlier release after an upgrade. Its pods are not sighted.
type Rollback struct{}

// Goal leaves the cases out, as for InstallEarlier.
func (Rollback) Goal(_ *Record, timeouts scenario.Timeouts) Wait {
	return Wait{For: "the earlier release to serve again", Until: []webhooks.Rule{webhooks.Calm}, State: Trusted, Timeout: timeouts.Install + timeouts.Converge}
}

// FindValid seeks a valid object of each kind and version for the release that is installed now.
type FindValid struct{ atOnce }

// Render renders a chart with no cluster to look into.
type Render struct{ atOnce }

// Sync applies such a render over the release, as Argo CD does.
type Sync struct{}

// Goal is the end of the rollout.
func (Sync) Goal(_ *Record, timeouts scenario.Timeouts) Wait { return rollout("the sync", timeouts) }

// Reapply applies the present release again.
type Reapply struct{}

// Goal is the end of the rollout.
func (Reapply) Goal(_ *Record, timeouts scenario.Timeouts) Wait {
	return rollout("applying the same release again", timeouts)
}

// Settle takes what has just been installed as the operator, once that works.
type Settle struct {
	Proven bool
	// WithoutCases is for a cluster with stored objects, which a case might clash with.
	WithoutCases bool
}

// Goal is working admission.
func (s Settle) Goal(*Record, scenario.Timeouts) Wait {
	if s.WithoutCases {
		return Wait{For: "the pods to serve", State: Trusted}
	}
	return Wait{For: "admission to work", State: healthyOrProven(s.Proven)}
}

func healthyOrProven(proven bool) State {
	if proven {
		return Proven
	}
	return Healthy
}

// Uninstall removes the release as its users would, and waits until its pods have ended.
type Uninstall struct{ atOnce }

// DeleteNamespace removes the one that the release was installed into, and sees it gone.
type DeleteNamespace struct{ atOnce }

// Restart rolls the workloads that serve webhooks or keep their certificates. Where a rollout would
// need more nodes than there are, it deletes their pods.
type Restart struct {
	// MustRoll is set where only a rollout will do.
	MustRoll bool
	// UntilEnded also waits for the old pods to finish terminating.
	UntilEnded bool
	Proven     bool
}

// Goal is healthy new pods.
func (r Restart) Goal(record *Record, _ scenario.Timeouts) Wait {
	replaced := webhooks.Replaced(record.Start.Pods())
	if r.UntilEnded {
		replaced = webhooks.Ended(record.Start.Pods())
	}
	return Wait{For: "the restart to finish", Until: []webhooks.Rule{replaced}, State: healthyOrProven(r.Proven)}
}

// Stop scales the workloads that Restart rolls to zero, and waits until every pod has ended.
type Stop struct {
	atOnce
	// Cold also has the API server forget the objects that it has converted, as its own restart would.
	Cold bool
}

// Start returns them to the replicas that they were installed with.
type Start struct {
	For   string
	Until []webhooks.Rule
	// WithoutCases is as for Settle.
	WithoutCases bool
}

// Goal is a healthy install.
func (s Start) Goal(*Record, scenario.Timeouts) Wait {
	if s.WithoutCases {
		return Wait{For: s.For, Until: s.Until, State: Trusted}
	}
	return Wait{For: s.For, Until: s.Until, State: Healthy}
}

// Scale sets the replicas of the workloads that serve webhooks. A DaemonSet keeps its one pod on each node.
type Scale struct{ Replicas int32 }

// Goal is that many healthy pods.
func (s Scale) Goal(*Record, scenario.Timeouts) Wait {
	return Wait{For: Count(int(s.Replicas), "healthy replica", "healthy replicas"), State: Healthy}
}

// DeletePods asks for their deletion.
type DeletePods struct {
	atOnce
	Pods []*corev1.Pod
}

// TryEviction asks for a pod's eviction as a dry run, until it is allowed or timeouts.repair has passed.
type TryEviction struct {
	atOnce
	Pod *corev1.Pod
}

// Drain closes a node to new pods, evicts the operator's, and opens it again once they have ended.
type Drain struct{ Node string }

// Goal is a healthy install.
func (Drain) Goal(*Record, scenario.Timeouts) Wait {
	return Wait{For: "admission to work after the drain", State: Proven}
}

// TryVitalWrites makes dry runs of what the control plane and a kubelet write, under their names.
type TryVitalWrites struct{ atOnce }

// Renew asks for one renewal of every Secret whose owner takes such requests.
type Renew struct {
	// NewCA asks for a new CA as well, where the owner can make one.
	NewCA bool
	// Old are leaves from before the start that do not count as new either.
	Old []*x509.Certificate
}

// Goal is that the renewal has reached every pod and bundle.
func (r Renew) Goal(record *Record, _ scenario.Timeouts) Wait {
	renewed := func(snapshot *webhooks.Snapshot) error {
		for _, before := range record.Start.Backends {
			renewal, asked := record.Renewals[before.SecretRef()]
			now := snapshot.Backend(before.Endpoint)
			if !asked || now == nil { // a lost entry is the baseline's finding
				continue
			}
			if err := webhooks.Renewed(before, now, renewal, r.Old, snapshot.At); err != nil {
				return err
			}
		}
		return nil
	}
	return Wait{For: "the renewal to converge", Until: []webhooks.Rule{renewed}, State: Proven}
}

// Expire leaves the backends' Secrets as they would be had the leaf, or with CA the whole chain, run out.
type Expire struct {
	atOnce
	Backends []*webhooks.Backend
	CA       bool
}

// Supply writes a new pair as the user.
type Supply struct {
	atOnce
	// Expiring makes it one that an operator which renews would want to replace.
	Expiring bool
}

// Idle lets a period pass.
type Idle struct {
	atOnce
	Period time.Duration
	// Reconcile wakes whoever watches the Secrets, the entries or the cases' kinds, halfway through.
	Reconcile bool
}

// Reconnect sends the API server to each entry's Service on a new connection, since its kept ones hide a loss of trust.
type Reconnect struct{ atOnce }

// UnderTraffic does an action while the canaries are sent on a clock.
type UnderTraffic struct{ Action }
