package checks

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/report"
)

func casesWhere(t *Trial, wanted func(*cases.Case) bool) []*cases.Case {
	return slices.DeleteFunc(slices.Clone(t.Cases), func(c *cases.Case) bool { return !wanted(c) })
}

// judgeCases sends the cases, lists every one that goes wrong as evidence, and returns the first.
func judgeCases(ctx context.Context, t *Trial, list []*cases.Case, judge func(*cases.Case, cases.Outcome) error) ([]cases.Outcome, error) {
	if t.OtherVersions > 0 {
		t.Notef("%s for other Kubernetes versions", count(t.OtherVersions, "case of the scenario is", "cases of the scenario are"))
	}
	outcomes, err := t.Send(ctx, list)
	if err != nil {
		return nil, err
	}
	var wrong []error
	for i, c := range list {
		if err := judge(c, outcomes[i]); err != nil {
			wrong = append(wrong, fmt.Errorf("%s: %w", filepath.Base(c.Position), err))
			t.Notef("%v", wrong[len(wrong)-1])
		}
	}
	if len(wrong) > 0 {
		return nil, fmt.Errorf("%d of %s went wrong, first %w", len(wrong), count(len(list), "case", "cases"), wrong[0])
	}
	return outcomes, nil
}

// deniedCanary returns an invalid object that the operator is known to deny.
func deniedCanary(t *Trial) (*cases.Case, error) {
	denied := t.Canaries(cases.Denied)
	if len(denied) == 0 {
		return nil, notRun("it needs a case that the webhook denies on create; see rejects-invalid")
	}
	return denied[0], nil
}

// underTraffic runs a disturbance while requests are sent on a clock, and fails if one goes wrong.
func underTraffic(ctx context.Context, t *Trial, disturb func(start *probe.Snapshot) error) (*report.Timeline, error) {
	// A pod that is on its way out from an earlier check must not be counted against this one.
	start, err := t.AwaitProven(ctx, "a calm install to start from", subject.Calm)
	if err != nil {
		return nil, err
	}
	traffic, err := t.StartTraffic(ctx, start)
	if err != nil {
		return nil, err
	}
	t.Watch = traffic.Note
	disturbErr := disturb(start)
	t.Watch = nil
	timeline, firstFailure, err := traffic.Stop()
	t.result.Timeline = timeline
	if err == nil && firstFailure != "" {
		err = assert.Wanted("every request to get its verdict", "%d of %d failed and %d slipped through, with a longest gap of %.1fs; first %s",
			timeline.Failed, timeline.Requests, timeline.SlippedThrough, timeline.LongestGapSeconds, firstFailure)
	}
	return timeline, cmp.Or(disturbErr, err)
}
