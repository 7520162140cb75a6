package fuzz

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/cover"
)

// counters are those of the twins.
type counters interface {
	Risen(context.Context) cover.Set
	Blocks() (all, early cover.Set)
}

// tracer finds out which object has reached new code. The counters also rise for a controller's work, so a
// block counts as reached only if it runs each time that one object is sent, and never in the pauses between.
type tracer struct {
	// counters is nil if there is no twin.
	counters counters
	// ran has each block that has run, and reached those that a review was shown to run.
	ran, reached cover.Set
	// rises thins out the looks at a block that keeps running for no object.
	rises allowance[cover.Block]
}

func newTracer(counters counters) *tracer {
	return &tracer{counters: counters, ran: cover.Set{}, reached: cover.Set{}, rises: allowance[cover.Block]{}}
}

// read returns the blocks that have run since the last reading.
func (t *tracer) read(ctx context.Context) cover.Set {
	if t.counters == nil {
		return nil
	}
	risen := t.counters.Risen(ctx)
	maps.Copy(t.ran, risen)
	return risen
}

func (t *tracer) handlers() cover.Code {
	if t.counters == nil {
		return nil
	}
	all, early := t.counters.Blocks()
	maps.Copy(t.ran, early)
	return cover.Handlers(all, t.ran, t.reached)
}

// trace returns the new code of each trial that has some. The trials have just been sent.
func (t *tracer) trace(ctx context.Context, line cases.Admitter, trials []*explore.Trial) (map[*explore.Trial]cover.Set, error) {
	wanted := t.read(ctx)
	maps.DeleteFunc(wanted, func(block cover.Block, _ bool) bool { return t.reached[block] || !t.rises.allows(block) })
	repeatable := slices.DeleteFunc(slices.Clone(trials), func(trial *explore.Trial) bool { return !isRepeatable(trial) })
	credits := map[*explore.Trial]cover.Set{}
	return credits, t.bisect(ctx, line, repeatable, wanted, credits)
}

// isRepeatable is false for a trial that took a handler down, or kept it waiting.
func isRepeatable(trial *explore.Trial) bool {
	return trial.Verdict != "" && !trial.Halted && !trial.TimedOut()
}

// bisect follows each block into one half only, so that one which runs all the time costs no more than any other.
func (t *tracer) bisect(ctx context.Context, line cases.Admitter, trials []*explore.Trial, wanted cover.Set, credits map[*explore.Trial]cover.Set) error {
	if len(wanted) == 0 || len(trials) == 0 {
		return nil
	}
	if len(trials) == 1 {
		proven, err := t.prove(ctx, line, trials[0].Case, wanted)
		if len(proven) > 0 {
			credits[trials[0]] = proven
			maps.Copy(t.reached, proven)
		}
		return err
	}
	first, second := trials[:len(trials)/2], trials[len(trials)/2:]
	if _, err := line.Admit(ctx, cases.DryRuns(explore.CasesOf(first)...)...); err != nil {
		return err
	}
	inFirst := both(t.read(ctx), wanted)
	maps.DeleteFunc(wanted, func(block cover.Block, _ bool) bool { return inFirst[block] })
	if err := t.bisect(ctx, line, first, inFirst, credits); err != nil {
		return err
	}
	return t.bisect(ctx, line, second, wanted, credits)
}

// prove returns those of the blocks that one case runs.
func (t *tracer) prove(ctx context.Context, line cases.Admitter, c *cases.Case, blocks cover.Set) (cover.Set, error) {
	const times = 3
	for i := 0; i < times && len(blocks) > 0; i++ {
		began := time.Now()
		if _, err := line.Admit(ctx, cases.DryRuns(c)...); err != nil {
			return nil, err
		}
		blocks = both(t.read(ctx), blocks)
		// The pause is the longer, so that whatever runs on a clock is likelier to fall into it.
		if err := await.Pause(ctx, time.Since(began)); err != nil {
			return nil, err
		}
		idle := t.read(ctx)
		maps.DeleteFunc(blocks, func(block cover.Block, _ bool) bool { return idle[block] })
	}
	return blocks, nil
}

func both(a, b cover.Set) cover.Set {
	common := cover.Set{}
	for block := range b {
		if a[block] {
			common[block] = true
		}
	}
	return common
}
