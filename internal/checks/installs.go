package checks

import (
	"context"
	"fmt"
	"time"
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
			return "", t.Unsettled
		}
		took := time.Since(began)
		// One wait here, so that the checks that read can each judge at once.
		t.Unsettled = t.Settle(ctx)
		return fmt.Sprintf("installed by %s in %.1fs", t.Path.Describe().Name, took.Seconds()), nil
	},
}
