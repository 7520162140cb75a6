package checks

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

var installs = &check.Check{
	ID: "installs", Level: check.Required, Effect: check.Installs,
	Holds:      "The first attempt to install succeeds, with no retry.",
	How:        "Installs once on a clean cluster, and waits for the workloads and the install path to finish. No pod is helped along.",
	Why:        "An install that works only the second time fails in every pipeline, and on every new cluster.",
	InTheField: "A pod waits for a Secret that nothing makes. A chart holds an object that its own webhook, not yet running, must admit. The first certificate waits on a lease while a probe kills the container.",
	Remedy:     "Mend what the failure quotes: a container's last lines, a warning event, or the API server's refusal.",
	Run: func(ctx context.Context, t *check.T) (string, error) {
		began := time.Now()
		if _, err := t.Act(ctx, check.Install{}); err != nil {
			letStart(ctx, t, err, time.Since(began))
			return "", neverSkipped(err)
		}
		took := time.Since(began)
		// One wait here, so that the checks that read can each judge at once. They name the cause if it fails.
		if _, err := t.Act(ctx, check.Settle{}); err != nil {
			t.Notef("%v", err)
		}
		if t.Facts().Existing() {
			return "", check.Skipped("the operator was there already")
		}
		return fmt.Sprintf("installed by %s in %.1fs", t.Facts().Path, took.Seconds()), nil
	},
}

// neverSkipped is for the first install: a skip would let a run pass that has tested nothing.
func neverSkipped(err error) error {
	if errors.As(err, &webhooks.TooFewNodes{}) {
		return errors.New(err.Error())
	}
	return err
}

// letStart gives the pods of an install that broke off early their time to start, so that the
// checks that read do not take an ordinary start-up for further faults.
func letStart(ctx context.Context, t *check.T, failure error, spent time.Duration) {
	timeouts := t.Facts().Timeouts
	left := timeouts.Install - spent
	if left <= 0 || errors.As(failure, &await.Final{}) {
		return
	}
	if snapshot, err := t.Observe(ctx); err == nil && len(snapshot.Workloads) > 0 {
		// Those checks report what is still wrong.
		_, _ = t.Await(ctx, check.Wait{For: "the pods", State: check.Trusted, Timeout: min(left, timeouts.Converge)})
	}
}
