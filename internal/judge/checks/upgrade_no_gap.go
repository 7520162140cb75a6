package checks

import (
	"context"
	"errors"
	"fmt"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

const upgradeNoGapID = "upgrade-no-gap"

var upgradeNoGap = &check.Check{
	ID: upgradeNoGapID, Level: check.Recommended, Effect: check.Replaces, Revision: 3, Upgrades: true, NeedsWebhook: true,
	Needs:      needsWorking("reapply-keeps-trust", "upgrade-keeps-trust"),
	Holds:      "Through a re-apply, an upgrade and a rollback, each entry stays registered, its Service always has a ready endpoint, and its caBundle is never blank or foreign to a ready pod.",
	How:        "Records every write to the configurations, Services, EndpointSlices and Secrets during `reapply-keeps-trust`, `upgrade-keeps-trust` and `rollback-works`, or does their work itself. It judges the state after each write, so a gap is found however short it was. The bundle of an entry that comes with the new release is not judged. It skips a gap that no operator can avoid: that of a DaemonSet on one node, and the one that OLM opens when it drops its own Secret.",
	Why:        "The API server keeps its connections, so a test that only sends requests sees nothing. On a real cluster a new connection fails, and with it somebody's deployment.",
	InTheField: "The Service's selector has the release's version. The Deployment has the strategy Recreate. Each upgrade blanks the caBundle, and a hook refills it.",
	Remedy:     "Keep the Service's selector and the certificate the same across releases, leave the caBundle out of the manifests, and roll with a maxUnavailable of 0.",
	Skip:       unlessInstalls,
	Steps: []check.Step{
		{Name: reapplying.step, Run: reapplying.alone},
		{Name: upgrading.step, Skip: unlessUpgrades, Run: upgrading.alone},
		{Name: rollingBack.step, Skip: unlessRollsBack, Run: rollingBack.alone},
	},
}

// changeover is one way of applying a release over an installed one. A check of its own judges the outcome, and upgrade-no-gap the way there.
type changeover struct {
	step, what string
	// reach returns a snapshot of the install to start from. Its errors blame nobody.
	reach func(context.Context, *check.T) (*webhooks.Snapshot, error)
	// apply returns once the change is over.
	apply func(ctx context.Context, t *check.T, start *webhooks.Snapshot) error
}

// feeding makes the change for the check that judges its outcome, and judges the step meanwhile.
func (c changeover) feeding(ctx context.Context, t *check.T) error {
	name := upgradeNoGapID + "/" + c.step
	start, err := c.reach(ctx, t)
	if err != nil {
		t.FeedAnyway(ctx, name, func(context.Context, *check.T) (string, error) { return "", err })
		return err
	}
	if !t.Wanted(name) || t.Facts().HasOnlyPolicies() {
		return c.apply(ctx, t, start)
	}
	end, err := t.Extras().WatchChangeover(ctx, start)
	if err != nil {
		return c.apply(ctx, t, start) // the step tries again by itself, and reports
	}
	applyErr := c.apply(ctx, t, start)
	outcome := applyErr
	// That failure is this check's to report, and where it is waived the run must still be complete.
	if errors.As(applyErr, new(*assert.Mismatch)) {
		outcome = check.Skipped(c.what + " failed, as its own check reports, with no gap until then")
	}
	t.FeedAnyway(ctx, name, func(ctx context.Context, t *check.T) (string, error) { return c.judge(ctx, t, end, outcome) })
	return applyErr
}

// alone is the step where no other check has made the change.
func (c changeover) alone(ctx context.Context, t *check.T) (string, error) {
	start, err := c.reach(ctx, t)
	if err != nil {
		return "", err
	}
	end, err := t.Extras().WatchChangeover(ctx, start)
	if err != nil {
		return "", err
	}
	outcome := c.apply(ctx, t, start)
	if errors.As(outcome, new(*assert.Mismatch)) {
		outcome = check.NotRun(c.what + " failed, with no gap until then: " + outcome.Error())
	}
	return c.judge(ctx, t, end, outcome)
}

// judge ends the watch. A gap counts whatever the change's outcome, but only a finished change can pass.
func (c changeover) judge(ctx context.Context, t *check.T, end check.EndChangeover, outcome error) (string, error) {
	seen, err := end(ctx)
	if err != nil {
		return "", err
	}
	err = seen.NoGap()
	switch {
	case errors.As(err, new(webhooks.Unavoidable)):
		return "", check.Skipped(err.Error())
	case err != nil:
		return "", fmt.Errorf("during %s: %w", c.what, err)
	case outcome != nil:
		return "", outcome
	}
	t.Notef("judged the state after %s", check.Count(len(seen.Writes), "write", "writes"))
	for _, pod := range seen.Unseen() {
		t.Notef("pod %s had gone before hookproof could see what it served", pod)
	}
	message := "throughout " + c.what + " every Service had a ready endpoint, and no caBundle was blank or foreign"
	if added := seen.Added(); len(added) > 0 {
		message += ", leaving aside " + check.Count(len(added), "entry", "entries") + " that came with it"
	}
	return message, nil
}
