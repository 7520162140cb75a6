package check

import (
	"errors"
	"time"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// State is how well an operator must be for a wait to end.
type State int

const (
	// AnyState leaves it to the wait's rules.
	AnyState State = iota
	// RolledOut is when every workload has its pods.
	RolledOut
	// Trusted is when, besides, every pod serves the current certificate and every entry trusts it.
	Trusted
	// Healthy is when, besides, nothing of the first install's entries is lost and the canaries get their verdicts.
	Healthy
	// Proven is when, besides, the API server has had answers on new connections.
	Proven
)

// Wait describes a state to wait for. It counts as reached when it holds several times in a row.
type Wait struct {
	// For completes "waited 2m for".
	For   string
	Until []webhooks.Rule
	State State
	// Timeout is by default the scenario's converge.
	Timeout time.Duration
	// Throughout turns the wait round: the state must hold for the whole of Timeout.
	Throughout bool
	// NoMountRefresh leaves the pods' mounts to follow their Secrets at the kubelet's own pace.
	NoMountRefresh bool
	// OneLook is enough for a state that cannot flap.
	OneLook bool
}

// CalmAnd waits for a state with no pod terminating, so that a pod of an earlier check is not counted against this one.
func CalmAnd(state State) Wait {
	return Wait{For: "a calm install to start from", Until: []webhooks.Rule{webhooks.Calm}, State: state}
}

// Judge is the part of the wait that a snapshot decides.
func (w Wait) Judge(snapshot *webhooks.Snapshot, baseline webhooks.Baseline) error {
	err := w.firstFailure(snapshot, baseline)
	if err == nil || errors.As(err, &await.Final{}) {
		return err
	}
	// Whatever is awaited, a pod that cannot run here is the reason, and no judgment.
	if lack := webhooks.CannotRun(snapshot); lack != nil {
		return lack
	}
	// The pods serve and are trusted, so no Secret is still to come.
	if errors.Is(err, webhooks.ErrNoSecret) {
		return await.Definite{Err: err}
	}
	return err
}

func (w Wait) firstFailure(snapshot *webhooks.Snapshot, baseline webhooks.Baseline) error {
	rules := append([]webhooks.Rule{}, w.Until...)
	if w.State >= Trusted {
		rules = append(rules, webhooks.Trusted)
	}
	if w.State >= RolledOut {
		rules = append(rules, webhooks.RolledOut)
	}
	for _, holds := range rules {
		if err := holds(snapshot); err != nil {
			return err
		}
	}
	if w.State < Healthy {
		return nil
	}
	return remedy.With(baseline.KeepsInstalled(snapshot),
		"Register the same entries and rules at every start, install and upgrade, whatever is on the cluster already.")
}
