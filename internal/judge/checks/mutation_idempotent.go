package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

var mutationIdempotent = &check.Check{
	ID: "mutation-idempotent", Level: check.Recommended, Effect: check.Probes, Revision: 2, Needs: working,
	Holds:      "What a mutator returns, sent again, is accepted and comes back the same.",
	How:        "Takes one accepted object for each way in which the answers differed from the requests, and creates that answer again as a dry run. For a built-in kind, what the API server changes by itself is left out. It skips if a mutator changed no object.",
	Why:        "The API server may call a mutator twice for one request, and users restore what they have backed up.",
	InTheField: "A sidecar, a volume or a variable is appended without a look at what is there. A prefix is put before an image each time.",
	Remedy:     "Look whether the change has been made already, and then leave the object alone.",
	Run: func(ctx context.Context, t *check.T) (message string, err error) {
		specimens, err := explored(ctx, t, mutatesOnCreate, errNoMutator)
		if err != nil {
			return "", err
		}
		second := &secondPass{t: t, found: newFindings(t), unchecked: newBypass(t, specimens)}
		defer second.unchecked.lift(ctx, &err)
		for _, specimen := range specimens {
			if err := second.through(ctx, specimen); err != nil {
				return "", err
			}
		}
		switch err := second.found.first(); {
		case err != nil:
			return "", err
		case second.same == 0:
			return "", check.NotRun("no answer could be sent again: the API server itself refuses or changes each")
		}
		return check.Count(second.same, "answer", "answers") + " came back the same", unlessMutatorsIdle(ctx, t)
	},
}

type secondPass struct {
	t         *check.T
	found     *findings
	unchecked *bypass
	same      int
}

func (p *secondPass) through(ctx context.Context, specimen *explore.Specimen) error {
	trials := slices.DeleteFunc(slices.Concat(specimen.Valid, specimen.Variations), func(trial *explore.Trial) bool { return trial.Object == nil })
	returned := lists.Map(trials, func(trial *explore.Trial) *cases.Case { return trial.Case.With(generate.Recreatable(trial.Object)) })
	sent := explore.TrialsOf(returned)
	if err := explore.Send(ctx, p.t, sent); err != nil {
		return err
	}
	for i, trial := range trials {
		fault, err := p.faultOf(ctx, specimen, returned[i], sent[i].Outcome)
		if fault != nil && trial.Direct {
			fault, err = p.faultThroughServer(ctx, specimen, trial.Case)
		}
		switch {
		case errors.Is(err, errUnjudged):
		case err != nil:
			return err
		case fault == nil:
			p.same++
		case p.found.isNew(fault.cause):
			if err := p.report(ctx, specimen, trial, fault); err != nil {
				return err
			}
		}
	}
	return nil
}

// repetition is what went wrong the second time.
type repetition struct {
	cause, found string
	// broken is the second outcome, if that was no answer at all.
	broken *cases.Outcome
}

var errUnjudged = errors.New("the API server does not take its own answer")

// faultOf returns nil if the second answer is what the API server alone makes of the first.
func (p *secondPass) faultOf(ctx context.Context, specimen *explore.Specimen, returned *cases.Case, second cases.Outcome) (*repetition, error) {
	// The first answer passed the schema after mutation, so it was a conversion that added the empty parent.
	if specimen.Kind.Converted && second.LacksRequired() {
		return nil, errUnjudged
	}
	if leftToConversion(p.t, "an answer for "+brief(returned), returned, second) {
		return nil, errUnjudged
	}
	fault := differenceOf(returned.Object.Object, second)
	if fault == nil || specimen.Kind.Custom {
		return fault, nil
	}
	alone, err := p.unchecked.try(ctx, returned)
	if err == nil && alone.Object == nil {
		return nil, errUnjudged
	}
	return differenceOf(alone.Object, second), err
}

// faultThroughServer has the API server give both answers.
func (p *secondPass) faultThroughServer(ctx context.Context, specimen *explore.Specimen, c *cases.Case) (*repetition, error) {
	first, err := tryOne(ctx, p.t, c)
	if err != nil {
		return nil, err
	}
	if first.Object == nil {
		return nil, errUnjudged
	}
	returned := c.With(generate.Recreatable(first.Object))
	second, err := tryOne(ctx, p.t, returned)
	if err != nil {
		return nil, err
	}
	return p.faultOf(ctx, specimen, returned, second)
}

func differenceOf(expected map[string]any, second cases.Outcome) *repetition {
	if second.Broke() {
		return &repetition{cause: second.Cause(), found: second.String(), broken: &second}
	}
	if second.Verdict != cases.Accepted {
		return &repetition{cause: second.Cause(), found: second.String()}
	}
	if second.Object == nil {
		return nil
	}
	changes := generate.Changes(generate.Recreatable(expected), generate.Recreatable(second.Object))
	if len(changes) == 0 {
		return nil
	}
	return &repetition{cause: changes[0].Path.Field(), found: "that " + changes[0].String()}
}

func (p *secondPass) report(ctx context.Context, specimen *explore.Specimen, trial *explore.Trial, fault *repetition) error {
	smallest, err := shrink(specimen, trial.Case, trial.Edit.Path, shrinkTries/3, func(c *cases.Case) (bool, error) {
		again, err := p.faultThroughServer(ctx, specimen, c)
		if errors.Is(err, errUnjudged) {
			return false, nil
		}
		if again == nil || again.cause != fault.cause {
			return false, err
		}
		fault = again
		return true, nil
	})
	if err != nil {
		return err
	}
	mismatch := assert.Wanted(fmt.Sprintf("the mutated form of %s, sent again, to come back the same", brief(smallest)), "%s", fault.found)
	if fault.broken != nil {
		mismatch = remedy.With(mismatch, fault.broken.Advice())
	}
	p.found.add(fault.cause, mismatch, smallest)
	return nil
}
