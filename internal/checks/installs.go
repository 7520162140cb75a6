package checks

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hookproof/hookproof/internal/await"
	"github.com/hookproof/hookproof/pkg/assert"
)

var installs = &Check{
	ID: "installs", Level: Required, Effect: Installs,
	Holds:      "The first attempt to install succeeds, with no retry.",
	How:        "Installs once on a clean cluster, and waits for the workloads and the install path to finish. No pod is helped along.",
	Why:        "An install that works only the second time fails in every pipeline, and on every new cluster.",
	InTheField: "A pod waits for a Secret that nothing makes. A chart holds an object that its own webhook, not yet running, must admit. The first certificate waits on a lease while a probe kills the container.",
	Remedy:     "Make the Secret before the pod needs it, or in an init container with an optional volume. Ship objects that your webhook admits in a later hook or release.",
	Run: func(ctx context.Context, t *Trial) (string, error) {
		began := time.Now()
		if t.Unsettled = t.Install(ctx); t.Unsettled != nil {
			letStart(ctx, t, time.Since(began))
			return "", t.Unsettled
		}
		took := time.Since(began)
		// One wait here, so that the checks that read can each judge at once.
		message := fmt.Sprintf("installed by %s in %.1fs", t.Path.Describe().Name, took.Seconds())
		if t.Unsettled = t.Settle(ctx); t.Unsettled != nil {
			t.Notef("%v", t.Unsettled)
			if errors.As(t.Unsettled, new(*assert.Mismatch)) {
				message += ", but admission does not work"
			} else {
				message += ", but admission could not be judged"
			}
		}
		if t.Existing() {
			return "", skipped("the operator was there already")
		}
		return message, nil
	},
}

// letStart gives the pods of an install that broke off early their time to start, so that the
// checks that read do not take an ordinary start-up for further faults.
func letStart(ctx context.Context, t *Trial, spent time.Duration) {
	workloads, err := t.Observer.Workloads(ctx)
	if left := t.Timeouts().Install - spent; err == nil && len(workloads) > 0 && left > 0 && !errors.As(t.Unsettled, &await.Final{}) {
		_, _ = t.Await(ctx, "the pods", min(left, t.Timeouts().Converge), t.Healthy) // those checks report what is still wrong
	}
}
