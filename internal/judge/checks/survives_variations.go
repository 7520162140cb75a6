package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var survivesVariations = &check.Check{
	ID: "survives-variations", Level: check.Recommended, Effect: check.Probes, Revision: 2, Needs: working,
	Holds:      "No variation of a valid object, within its schema, makes a handler panic, fail, hang or restart its pod, or makes an admission policy fail to evaluate.",
	How:        "Sends the variations as dry-run creations, and the first of them as updates of a stored object too. A failed call must fail again by itself. A mutator is called before the schema is checked, so its failure counts only if the API server accepts the object with the webhooks bypassed. A validating policy with failurePolicy Ignore is judged by a copy that fails closed.",
	Why:        "The samples have what their author thought of. Users leave parts out, and fill in others.",
	InTheField: "The handler follows a pointer to an optional part, or takes the first item of an empty list. A patch adds to a map that the object does not have.",
	Remedy:     "Mend the handler, and keep the file as a case.",
	Run: watchingAtRest(func(ctx context.Context, t *check.T) (message string, err error) {
		survey, err := t.Explorer().Explore(ctx)
		if err != nil {
			return "", err
		}
		breakages := &breakages{t: t, left: map[string]bool{}, found: newFindings(t), unchecked: newBypass(t, survey.Specimens), updatesEach: max((survey.Sent-survey.Extra)/updateShare, leastUpdates) / max(len(survey.Specimens), 1)}
		defer breakages.unchecked.lift(ctx, &err)
		reopen, err := breakages.closePolicies(ctx)
		if err != nil {
			return "", err
		}
		defer func() { err = errors.Join(err, reopen(ctx)) }()
		for _, specimen := range survey.Specimens {
			if err := breakages.through(ctx, specimen, survey); err != nil {
				return "", err
			}
		}
		if err := cmp.Or(breakages.found.first(), noRestart(ctx, t, survey)); err != nil {
			return "", err
		}
		specimens, err := validSpecimens(t, survey.Specimens, func(*explore.Specimen) bool { return true }, "no object can be generated for the entries' kinds")
		if err != nil {
			return "", err
		}
		if survey.CutShort {
			return "", check.NotRun("an object that is not valid took a handler down, and so the variations ended early")
		}
		return fmt.Sprintf("%d variations of %s, and %d of them as updates", survey.Sent, check.Count(len(specimens), "kind", "kinds"), breakages.updates), nil
	}),
}

// updateShare is the part of the variations that is sent again as updates.
const updateShare = 4

// leastUpdates lets a small schema be sent whole.
const leastUpdates = 240

// noRestart also finds a pod that went down unnoticed, while another replica answered.
func noRestart(ctx context.Context, t *check.T, survey *explore.Survey) error {
	now, err := t.Observe(ctx)
	if err != nil {
		return err
	}
	for _, pod := range now.Pods() {
		for _, status := range objects.ContainerStatuses(pod) {
			end := status.LastTerminationState.Terminated
			if end == nil || t.Explorer().IsExcused(end.FinishedAt.Time) {
				continue
			}
			// An end is stamped in whole seconds.
			if end.FinishedAt.After(survey.Began.Add(-time.Second)) && !survey.CutShort {
				err := assert.Wanted("no restart during the variations", "that container %s of pod %s ended (%s), though no single object repeats it", status.Name, pod.Name, end.Reason)
				return remedy.Unknown(err)
			}
		}
	}
	return nil
}

// breakages turns the trials that broke a handler into findings.
type breakages struct {
	t         *check.T
	found     *findings
	unchecked *bypass
	// left has the causes that conversion-round-trips reports.
	left map[string]bool
	// closed are the policies whose errors failurePolicy Ignore has hidden from the survey.
	closed webhooks.Entries

	updates, updatesEach int
}

func (b *breakages) through(ctx context.Context, specimen *explore.Specimen, survey *explore.Survey) error {
	var shown []*explore.Trial
	judge := func(trials []*explore.Trial) error {
		for _, trial := range trials {
			sameCause := func(other *explore.Trial) bool { return other.Cause() == trial.Cause() && areRelated(other, trial) }
			if !isSuspect(specimen, trial) || slices.ContainsFunc(shown, sameCause) {
				continue
			}
			isFinding, err := b.judge(ctx, specimen, trial)
			if err != nil {
				return err
			}
			if isFinding {
				shown = append(shown, trial)
			}
		}
		return nil
	}
	if err := judge(slices.Concat(specimen.Variations, specimen.Attempts)); err != nil || survey.CutShort {
		return err
	}
	hidden, err := b.hiddenErrors(ctx, specimen)
	if err != nil {
		return err
	}
	if err := judge(hidden); err != nil {
		return err
	}
	updates, sent, err := sendAsUpdates(ctx, b.t, specimen, b.updatesEach)
	if err != nil {
		return err
	}
	b.updates += sent
	return judge(updates)
}

// areRelated reports whether two trials edit the same field, or are attempts to repair the same object.
func areRelated(a, b *explore.Trial) bool {
	return a.Edit.Path.Touches(b.Edit.Path) || a.Parent == b.Parent && !a.Parent.Accepted()
}

// isSuspect also holds for a refusal that the edit does not explain, which may be of what the mutator made.
func isSuspect(specimen *explore.Specimen, trial *explore.Trial) bool {
	if trial.Verdict != cases.Refused || !mutatesOnCreate(specimen) || !trial.Parent.Accepted() || trial.Case.Base != nil {
		return trial.Broke()
	}
	named := specimen.Kind.Schema.PathsIn(trial.Message)
	_, hasEditedField := trial.Edit.Path.Get(trial.Case.Object.Object)
	isExplained := func(path generate.Path) bool {
		// What lies below a field that was taken out can only be a default.
		isDefault := !hasEditedField && !trial.LacksRequired() && len(path) > len(trial.Edit.Path) && path.Within(trial.Edit.Path)
		return trial.Edit.Path.Touches(path) && !isDefault
	}
	return len(named) > 0 && !slices.ContainsFunc(named, isExplained)
}

// sendAsUpdates sends the first variations that got an answer as changes to a stored object.
func sendAsUpdates(ctx context.Context, t *check.T, specimen *explore.Specimen, limit int) (updates []*explore.Trial, sent int, err error) {
	isCalled := len(specimen.Calls(admissionv1.Update, webhooks.Validating, webhooks.Mutating)) > 0
	if !isCalled || len(specimen.Valid) == 0 || whyNotStorable(t, specimen) != "" {
		return nil, 0, nil
	}
	base := specimen.Best().Case
	for _, trial := range specimen.Variations {
		isAnswered := trial.Accepted() || trial.Verdict == cases.Denied
		if isAnswered && trial.Edit.Change != generate.Renames && len(updates) < limit {
			updates = append(updates, &explore.Trial{Case: base.Update(trial.Case.Object.Object), Parent: trial.Parent, Edit: trial.Edit})
		}
	}
	sender := t.Explorer().NewSender(ctx)
	_, err = whileStored(ctx, t, cases.Request{Case: base}, func() error {
		for batch := range slices.Chunk(updates, updatesAtOnce) {
			if err := sender.Send(ctx, base, batch); err != nil || sender.GaveUp {
				return err
			}
			sent += len(batch)
		}
		return nil
	})
	return updates, sent, err
}

const updatesAtOnce = 32

// judge shrinks a trial and reports it, if its object is valid.
func (b *breakages) judge(ctx context.Context, specimen *explore.Specimen, trial *explore.Trial) (isFinding bool, err error) {
	// Another trial with its cause was confirmed, but did not stand for it.
	if trial.Direct && !trial.Halted {
		if err := explore.Confirm(ctx, b.t, trial); err != nil || !isSuspect(specimen, trial) {
			return false, err
		}
	}
	valid, err := b.isValid(ctx, specimen, trial.Case, trial.Outcome)
	isTold := trial.Unconvertible() && (b.left[trial.Cause()] || b.found.reported[trial.Cause()])
	if err != nil || !valid || isTold || !b.found.isNew(trial.Cause()+trial.Edit.Key()) {
		return valid, err
	}
	smallest, err := b.shrink(ctx, specimen, trial)
	if err != nil {
		return false, err
	}
	what := brief(smallest)
	if smallest.Base != nil {
		what = "the update of " + brief(smallest.Base) + " to " + what
	}
	// An odd value may be one that a validator would deny, so its conversion is not for a required check.
	if trial.Ordinary() && leftToConversion(b.t, "an answer for "+what, smallest, trial.Outcome) {
		b.left[trial.Cause()] = true
		return true, nil
	}
	mismatch := assert.Wanted("an answer for "+what, "%s", trial.Outcome)
	advice := trial.Advice()
	switch {
	case trial.Halted:
		mismatch = assert.Wanted("an answer for "+what, "that the webhook went down: %s", trial.Outcome)
		advice = "Have the handler deny this object, which now ends or blocks the whole process."
	case trial.Verdict == cases.Refused:
		mismatch = assert.Wanted(what+", which is valid without the mutator, to be valid with it", "%s", trial.Outcome)
		advice = "Have the mutator write only what the schema allows."
	}
	// By the smallest creation, so that the same in another version or by another edit is reported once.
	cause := trial.Cause() + brief(smallest)
	if trial.Unconvertible() {
		cause = trial.Cause()
	}
	b.found.add(cause, remedy.With(mismatch, advice), smallest)
	return true, nil
}

// isValid asks the API server, unless the request has got past the schema already.
func (b *breakages) isValid(ctx context.Context, specimen *explore.Specimen, c *cases.Case, outcome cases.Outcome) (bool, error) {
	isValidator := outcome.IsFrom(specimen.Entries.OfType(webhooks.Validating)) && !outcome.IsFrom(specimen.Entries.OfType(webhooks.Mutating))
	if isValidator && !outcome.Direct {
		return true, nil
	}
	alone, err := b.unchecked.try(ctx, c)
	// No bypass leaves out a conversion, which for a creation comes after the schema.
	return alone.Verdict == cases.Accepted || alone.Verdict == cases.CallFailed && alone.Webhook == "", err
}

func (b *breakages) shrink(ctx context.Context, specimen *explore.Specimen, trial *explore.Trial) (*cases.Case, error) {
	tries := shrinkTries
	switch {
	case trial.Halted, trial.TimedOut():
		tries = 1 // each one that shows it takes a restart or a timeout
	case trial.Hidden, trial.Case.Base != nil:
		tries = shrinkTries / 6
	}
	shows := func(c *cases.Case) (bool, error) {
		outcome, err := tryOne(ctx, b.t, c)
		if err == nil && trial.Halted && outcome.Verdict == cases.CallFailed {
			_, err = explore.SendPatiently(ctx, b.t, specimen.Best().Case)
		}
		if err != nil || outcome.Cause() != trial.Cause() {
			return false, err
		}
		return b.isValid(ctx, specimen, c, outcome)
	}
	smallest, err := shrink(specimen, trial.Case, trial.Edit.Path, tries, shows)
	if err != nil || smallest.Base == nil {
		return smallest, err
	}
	base, err := shrink(specimen, smallest.Base, trial.Edit.Path, tries, func(base *cases.Case) (bool, error) { return shows(base.Update(smallest.Object.Object)) })
	return base.Update(smallest.Object.Object), err
}
