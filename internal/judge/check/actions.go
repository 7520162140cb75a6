package check

import (
	"context"
	"crypto/x509"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/model/webhooks"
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

// rollout refreshes no pod's mount, so that an install takes as long as it would for a user.
func rollout(what string, timeouts scenario.Timeouts) Wait {
	return Wait{For: what + " to finish (timeouts.install)", State: RolledOut, Timeout: timeouts.Install, NoMountRefresh: true}
}

// earlierServes leaves the cases out, since today's need not be the earlier release's.
func earlierServes(timeouts scenario.Timeouts) Wait {
	return Wait{For: "the earlier release to serve", State: Trusted, Timeout: timeouts.Install + timeouts.Converge}
}

// Install makes one attempt to install the present release. With any of its first three fields set,
// ready-implies-serving ignores the new pods.
type Install struct {
	// Earlier takes the scenario's earlier release instead.
	Earlier bool
	// Elsewhere takes another namespace and another name.
	Elsewhere bool
	// OverLeftovers says that a stale bundle is the caller's finding.
	OverLeftovers bool
	// Again says that this release has been installed unaided before, so its pods' mounts are refreshed.
	// Where a pod waits for its mount, the verdict would otherwise depend on when the kubelet next looks.
	Again bool
	// Wait is Helm's --wait, for a chart.
	Wait bool
}

// Goal is the end of the rollout.
func (i Install) Goal(_ *Record, timeouts scenario.Timeouts) Wait {
	if i.Earlier {
		return earlierServes(timeouts)
	}
	goal := rollout("the install", timeouts)
	goal.NoMountRefresh = !i.Again
	return goal
}

// Apply puts a release over the one that is installed. Its value names it in a message.
type Apply string

const (
	// Reapply applies the present release again.
	Reapply Apply = "applying the same release again"
	// Force applies a chart's present release again and overrides each field conflict, as Flux does.
	Force Apply = "the forced re-apply"
	// Sync applies a render that was made with no cluster, as Argo CD does.
	Sync Apply = "the sync"
	// Upgrade goes from the earlier release to the present one.
	Upgrade Apply = "the upgrade"
	// Rollback goes back after an upgrade. ready-implies-serving ignores its pods.
	Rollback Apply = "the rollback"
)

// Goal is the end of the rollout.
func (a Apply) Goal(_ *Record, timeouts scenario.Timeouts) Wait {
	if a != Rollback {
		return rollout(string(a), timeouts)
	}
	goal := earlierServes(timeouts)
	goal.For, goal.Until = goal.For+" again", []webhooks.Rule{webhooks.Calm}
	return goal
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

// Restart rolls the workloads that serve webhooks or keep their certificates. Where a rollout would
// need more nodes than there are, it deletes their pods.
type Restart struct {
	// MustRoll is set where only a rollout will do.
	MustRoll bool
	// UntilEnded also waits for the old pods to finish terminating.
	UntilEnded bool
	Proven     bool
	// NoWait leaves the waiting to the caller.
	NoWait bool
}

// Goal is healthy new pods.
func (r Restart) Goal(record *Record, _ scenario.Timeouts) Wait {
	if r.NoWait {
		return Wait{}
	}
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

// Start returns them to the replicas that they were installed with. With no For, it leaves the waiting to the caller.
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

// FreeLeases deletes those that some ended pods still hold, so that new pods need not wait for them to run out.
type FreeLeases struct {
	atOnce
	Pods []*corev1.Pod
}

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

// Idle lets a period pass.
type Idle struct {
	atOnce
	Period time.Duration
	// Reconcile wakes whoever watches the Secrets, the entries or the cases' kinds, halfway through.
	Reconcile bool
	// Meanwhile, if set, sends dry runs during the period. The waking then comes first.
	Meanwhile func(context.Context) error
}

// UnderTraffic does an action while the canaries are sent on a clock.
type UnderTraffic struct{ Action }
