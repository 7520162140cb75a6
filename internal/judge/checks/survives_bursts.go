package checks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

const burstSize = 50

var survivesBursts = &check.Check{
	ID: "survives-bursts", Level: check.Recommended, Effect: check.Probes, Revision: 3, Needs: working, NeedsWebhook: true,
	Holds:      "50 requests at once are all answered within the entry's timeout, and no pod restarts.",
	How:        "Sends a valid object 50 times at once through the API server, as dry-run creations, until each entry that is called on CREATE has met a burst. The object must be accepted by itself just before. A failed call that failurePolicy Ignore hides counts too. It gives the median and the slowest time.",
	Why:        "One Deployment's scale-up, or one sync of a repository, sends that many. Each request that times out is refused, or goes unchecked.",
	InTheField: "The handler reads from the API server for each request, under client-go's default limit of five a second. It holds one lock while it calls a registry.",
	Remedy:     "Have the handler read from a cache, raise its client's rate limit, and hold no lock while it waits.",
	Skip: func(facts check.Facts) string {
		if facts.CannotStore != "" {
			return "a burst can overload a handler, so on somebody else's cluster it needs --disrupt"
		}
		return ""
	},
	Run: func(ctx context.Context, t *check.T) (string, error) {
		all, err := t.Explorer().Specimens(ctx)
		if err != nil {
			return "", err
		}
		specimens, err := validSpecimens(t, all, func(s *explore.Specimen) bool { return len(s.CreationCalls().Webhooks()) > 0 }, "no entry is called on CREATE")
		if err != nil {
			return "", err
		}
		bursts := &bursts{t: t}
		for _, specimen := range specimens {
			if slices.ContainsFunc(specimen.CreationCalls().Webhooks(), bursts.reached.Lacks) {
				if err := bursts.send(ctx, specimen); err != nil {
					return "", err
				}
			}
		}
		now, err := t.Observe(ctx)
		if err != nil {
			return "", err
		}
		if err := webhooks.Undisturbed(t.Start.Pods(), now.Pods()); err != nil {
			return "", remedy.With(err, "See in the diagnostics why the pod ended, and raise its memory limit if it was killed for that.")
		}
		entries := t.Start.Entries.InUse()
		spared := entries.Where(bursts.reached.Lacks)
		for _, entry := range spared {
			t.Notef("no burst reached %s", entry)
		}
		if len(spared) == len(entries) {
			return "", check.Skipped("no valid creation reaches an entry; see entries-answer")
		}
		return fmt.Sprintf("%d of %s answered %d requests at once; %s", len(entries)-len(spared), check.Count(len(entries), "entry", "entries"), burstSize, timesOf(bursts.answers)), nil
	},
}

type bursts struct {
	t       *check.T
	answers []check.Timed
	// reached are the entries that the API server has counted a whole burst of answers from.
	reached webhooks.Entries
}

func (b *bursts) send(ctx context.Context, specimen *explore.Specimen) error {
	c := specimen.Best().Case
	alone, err := explore.SendPatiently(ctx, b.t, c)
	if err != nil {
		return err
	}
	if alone.Verdict != cases.Accepted {
		return check.NotRun(fmt.Sprintf("%s is no longer accepted by itself, and met %s", c, alone))
	}
	var answers []check.Timed
	calls, err := callsDuring(ctx, b.t, func() (err error) {
		answers, err = b.t.Extras().Burst(ctx, c, burstSize)
		return err
	})
	if err != nil {
		return err
	}
	called := specimen.CreationCalls().Webhooks()
	b.t.Notef("%s: %s", specimen.Kind, timesOf(answers))
	b.answers = append(b.answers, answers...)
	b.reached = append(b.reached, called.Where(func(entry webhooks.Entry) bool { return calls.AllAnswers(entry) >= burstSize })...)
	failure := judgeBurst(c, answers, called, calls)
	if failure == nil {
		return nil
	}
	// The handler may still be working the burst off, which must not fail the next check.
	_, err = explore.SendPatiently(ctx, b.t, c)
	return cmp.Or(err, failure)
}

func judgeBurst(c *cases.Case, answers []check.Timed, called webhooks.Entries, calls webhooks.Coverage) error {
	wanted := fmt.Sprintf("%d creations of %s at once to be accepted, as one is", burstSize, c)
	failed := slices.DeleteFunc(slices.Clone(answers), func(answer check.Timed) bool {
		return !answer.ConversionFailed() && (answer.Verdict == cases.Accepted || !called.HasName(answer.Webhook))
	})
	if len(failed) > 0 {
		return assert.Wanted(wanted, "that %d were not (%s), first %s", len(failed), timesOf(answers), failed[0].Outcome)
	}
	for _, entry := range called {
		if hidden := calls.HiddenFailures(webhooks.Entries{entry}); hidden > 0 {
			return assert.Wanted(wanted, "that %d calls of %s failed, which failurePolicy Ignore hid (%s)", hidden, entry, timesOf(answers))
		}
	}
	for _, answer := range answers {
		if answer.Verdict != cases.Accepted {
			return check.NotRun("a request of the burst failed, and not at the operator: " + answer.String())
		}
	}
	return nil
}

func timesOf(answers []check.Timed) string {
	times := lists.Map(answers, func(answer check.Timed) time.Duration { return answer.Took.Round(time.Millisecond) })
	slices.Sort(times)
	return fmt.Sprintf("the median took %s, and the slowest %s", times[len(times)/2], times[len(times)-1])
}
