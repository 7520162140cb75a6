package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/pkg/assert"
)

const defaultInterval = 5 * time.Second

// reading is the API server's count of its calls at one time.
type reading struct {
	webhooks.Coverage
	at time.Time
}

// readMetrics returns nil if they cannot be had.
func (in *inspection) readMetrics(ctx context.Context) *reading {
	coverage, err := observe.Coverage(ctx, in.survey.Client)
	if apierrors.IsForbidden(err) {
		err = errors.New("it may not get /metrics")
	}
	if err != nil {
		in.leaveOut("the count of calls that fail: %v", err)
		return nil
	}
	return &reading{coverage, time.Now()}
}

// compareMetrics reads them a second time. They show what no handshake can: a wrong path, a malformed answer, a timeout, a firewall.
func (in *inspection) compareMetrics(ctx context.Context, first *reading) {
	var before, since webhooks.Coverage
	var waited time.Duration
	if first != nil {
		before = first.Coverage
		_ = await.Pause(ctx, time.Until(first.at.Add(in.interval(before)))) // the second reading reports a cancellation
		switch second := in.readMetrics(ctx); {
		case second == nil:
		case !second.Continues(first.Coverage):
			in.leaveOut("the rise of calls that fail: the two readings came from different API servers")
		default:
			since, waited = second.Since(before), second.at.Sub(first.at)
		}
	}
	for i, entry := range in.entries {
		if !in.headless[i].IsZero() && !isRoutedByEndpoints(entry, in.headless[i], before, since) {
			in.Entries[i].conclude(assert.Wanted("a Service with a cluster IP", "a headless one, to which the API server cannot route unless it has --enable-aggregator-routing"))
		}
	}
	in.blameCalls(before, since, waited)
}

// interval is 0 if no entry that looks sound has failed so far: one that fails now would have been counted.
func (in *inspection) interval(before webhooks.Coverage) time.Duration {
	for i, entry := range in.entries {
		if in.Entries[i].Status != Broken && (before.Failures(entry) > 0 || !in.headless[i].IsZero()) {
			return cmp.Or(in.Interval, defaultInterval)
		}
	}
	return in.Interval
}

// isRoutedByEndpoints holds if more calls were answered than failed while the headless Service was there.
func isRoutedByEndpoints(entry webhooks.Entry, made time.Time, before, since webhooks.Coverage) bool {
	works := func(counts webhooks.Coverage) bool {
		return counts.Failures(entry) < counts.AllAnswers(entry)
	}
	return works(since) || made.Before(before.Started) && works(before)
}

func (in *inspection) blameCalls(before, since webhooks.Coverage, waited time.Duration) {
	// The API server counts by name, and configurations may share one.
	namesakes, explained := map[string]int{}, map[string]bool{}
	for i, entry := range in.entries {
		namesakes[entry.String()]++
		explained[entry.String()] = explained[entry.String()] || in.Entries[i].Status == Broken
	}
	for i, entry := range in.entries {
		if explained[entry.String()] || entry.Unused {
			continue
		}
		whose := ""
		if namesakes[entry.String()] > 1 {
			whose = " to it or to another entry of its name"
		}
		if rise := since.Failures(entry); rise > 0 {
			in.Entries[i].conclude(assert.Wanted("an answer to each call", "%s%s within %.0fs, by the API server's count; its log has the cause",
				check.Count(rise, "failed call", "failed calls"), whose, waited.Seconds()))
		} else if earlier := before.Failures(entry); earlier > 0 {
			message := fmt.Sprintf("the API server has counted %s%s since it started", check.Count(earlier, "failed call", "failed calls"), whose)
			if waited > 0 {
				message += fmt.Sprintf(", and none in the last %.0fs", waited.Seconds())
			}
			in.Risks = append(in.Risks, Risk{Check: "entries-answer", Object: entry.String(), Message: message})
		}
	}
}
