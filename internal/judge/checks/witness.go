package checks

import (
	"context"
	"errors"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

// maxCompared bounds the objects that are sent again past a bypass, for one entry.
const maxCompared = 40

// witness finds out which entries have acted on an object. What it learns stays in the survey, for later checks and the report.
type witness struct {
	t             *check.T
	survey        *explore.Survey
	onlyCreations bool
}

func (w *witness) acts(entry webhooks.Entry) int {
	return lists.Count(w.survey.Trials(), func(trial *explore.Trial) bool {
		acted := trial.WasDeniedBy(entry.Name)
		if entry.Type() == webhooks.Mutating {
			acted = trial.WasChangedBy(entry.Name)
		}
		return acted && (trial.Case.Base == nil || !w.onlyCreations)
	})
}

// excuse says why an entry that did nothing is not to blame for it.
type excuse struct {
	entry  webhooks.Entry
	reason string
}

// idleAmong returns the entries that did nothing and have no excuse. It sends more only while some entry is idle.
func (w *witness) idleAmong(ctx context.Context, entries webhooks.Entries) (idle webhooks.Entries, excused []excuse, err error) {
	calls, err := w.t.Coverage(ctx)
	if err != nil {
		return nil, nil, err
	}
	isIdle := func(entry webhooks.Entry) bool { return w.acts(entry) == 0 }
	for _, entry := range entries.Where(isIdle) {
		if calls.AllAnswers(entry) == 0 && isOutOfReach(w.t, entry) {
			excused = append(excused, excuse{entry, whyUnproven(w.t, entry, entry.Operations()[0], w.survey.Specimens)})
		} else if len(entry.Operations()) > 0 {
			idle = append(idle, entry)
		}
	}
	for _, look := range []func(context.Context, webhooks.Entries) error{w.sendCases, w.sendUpdates, w.singleOut} {
		if len(idle) == 0 {
			break
		}
		if err := look(ctx, idle); err != nil {
			return nil, nil, err
		}
		idle = idle.Where(isIdle)
	}
	departed, err := w.departedAmong(ctx, idle)
	var blamed webhooks.Entries
	for _, entry := range idle {
		switch {
		case w.isForestalled(entry):
			excused = append(excused, excuse{entry, "the entry for another version of its kind left it nothing to change"})
		case departed.Has(entry):
			excused = append(excused, excuse{entry, "it came after the install and has gone again, so no object could be sent to it"})
		default:
			blamed = append(blamed, entry)
		}
	}
	return blamed, excused, err
}

// departedAmong returns the entries that the install lacked and that go away again. Some operators add one for each
// stored object, and so for one that hookproof stored for a moment. One that stays is merely registered late.
func (w *witness) departedAmong(ctx context.Context, entries webhooks.Entries) (webhooks.Entries, error) {
	late := entries.Where(w.t.Facts().Baseline.Installed.Lacks)
	if len(late) == 0 {
		return nil, nil
	}
	allGone := func(snapshot *webhooks.Snapshot) error {
		if left := late.Where(snapshot.Entries.Has); len(left) > 0 {
			return assert.Wanted("no entry that the install lacked", "%s", left[0])
		}
		return nil
	}
	last, err := w.t.Await(ctx, repair(w.t, "the entries that came after the install to go", allGone))
	if err != nil && !errors.As(err, new(*assert.Mismatch)) {
		return nil, err
	}
	return late.Where(last.Entries.Lacks), nil
}

// idlePolicies returns those that were not seen to act. That is no fault: a policy may be about other users, and of several denials only the first is told.
func (w *witness) idlePolicies(ctx context.Context, policies webhooks.Entries) (idle webhooks.Entries, err error) {
	isIdle := func(policy webhooks.Entry) bool { return w.acts(policy) == 0 }
	idle = policies.Where(isIdle)
	for _, look := range []func(context.Context, webhooks.Entries) error{w.sendCases, w.sendUpdates} {
		if len(idle) == 0 {
			return nil, nil
		}
		if err := look(ctx, idle); err != nil {
			return nil, err
		}
		idle = idle.Where(isIdle)
	}
	err = w.singleOut(ctx, idle.OfType(webhooks.Mutating))
	return idle.Where(isIdle), err
}

// isForestalled holds for a mutator whose like for another version has acted. Both are called for each object, so no case
// may leave the second anything to do.
func (w *witness) isForestalled(entry webhooks.Entry) bool {
	return entry.Type() == webhooks.Mutating && slices.ContainsFunc(w.t.Start.Entries.OfType(webhooks.Mutating), func(other webhooks.Entry) bool {
		return differOnlyInVersion(entry.Rules, other.Rules) && w.acts(other) > 0
	})
}

func differOnlyInVersion(these, those []admissionv1.RuleWithOperations) bool {
	return len(these) > 0 && slices.EqualFunc(these, those, func(a, b admissionv1.RuleWithOperations) bool {
		return slices.Equal(a.APIGroups, b.APIGroups) && slices.Equal(a.Resources, b.Resources) && !slices.Equal(a.APIVersions, b.APIVersions)
	})
}

// isOutOfReach holds for an entry that the lack of a case does not explain.
func isOutOfReach(t *check.T, entry webhooks.Entry) bool {
	onlyConnects := slices.Equal(entry.Operations(), []string{string(admissionv1.Connect)})
	return len(entry.Operations()) > 0 && (onlyConnects || len(entry.MatchConditions) > 0 || !hasServedRule(t, entry))
}

func hasServedRule(t *check.T, entry webhooks.Entry) bool {
	return slices.ContainsFunc(entry.Rules, func(rule admissionv1.RuleWithOperations) bool {
		return assert.RuleServed(rule.Rule, t.Facts().Served) == nil
	})
}

func (w *witness) sendCases(ctx context.Context, _ webhooks.Entries) error {
	unsent := lists.Where(slices.Concat(w.t.Facts().Cases, w.t.Facts().Samples), func(c *cases.Case) bool {
		return !slices.ContainsFunc(w.survey.Further, func(trial *explore.Trial) bool { return trial.Case == c })
	})
	trials := explore.TrialsOf(unsent)
	w.survey.Further = append(w.survey.Further, trials...)
	return explore.Send(ctx, w.t.Explorer().Searcher(ctx), trials)
}

// sendUpdates is for an entry that only guards what may not change.
func (w *witness) sendUpdates(ctx context.Context, idle webhooks.Entries) error {
	if w.onlyCreations || w.survey.CutShort {
		return nil
	}
	for _, specimen := range w.survey.Specimens {
		called := specimen.Calls(admissionv1.Update, webhooks.Mutating, webhooks.Validating)
		if !slices.ContainsFunc(idle, func(entry webhooks.Entry) bool { return called.HasName(entry.Name) }) {
			continue
		}
		updates, _, err := sendAsUpdates(ctx, w.t, specimen, leastUpdates)
		if err != nil {
			return err
		}
		w.survey.Further = append(w.survey.Further, updates...)
	}
	return nil
}

// singleOut is for answers that came through the API server, which names no mutator, and only one of the validators that deny.
func (w *witness) singleOut(ctx context.Context, idle webhooks.Entries) error {
	for _, entry := range idle {
		look := w.withoutOthers
		if entry.Type() == webhooks.Mutating {
			look = w.withAndWithout
		}
		if err := look(ctx, entry); err != nil {
			return err
		}
	}
	return nil
}

// candidates picks, among the trials that may have reached an entry, one for each key. An empty key leaves a trial out.
func (w *witness) candidates(entry webhooks.Entry, keyOf func(*explore.Trial) string) (picked []*explore.Trial) {
	trials := slices.DeleteFunc(slices.Clone(w.survey.Further), func(trial *explore.Trial) bool { return trial.Case.Generated })
	for _, specimen := range w.survey.Specimens {
		if specimen.Entries.HasName(entry.Name) {
			trials = slices.Concat(trials, specimen.Valid, specimen.Variations)
		}
	}
	// A label or an annotation is the likeliest to have woken an entry.
	isTagged := func(trial *explore.Trial) bool { return trial.Parent == nil || trial.Edit.Change == generate.Tags }
	seen := map[string]bool{"": true}
	for _, wantsTagged := range []bool{true, false} {
		for _, trial := range trials {
			if trial.Direct || isTagged(trial) != wantsTagged || len(picked) == maxCompared {
				continue
			}
			if key := keyOf(trial); !seen[key] {
				seen[key], picked = true, append(picked, trial)
			}
		}
	}
	return picked
}

// withoutOthers sends what other validators have denied to this one alone.
func (w *witness) withoutOthers(ctx context.Context, entry webhooks.Entry) (err error) {
	others := &bypass{t: w.t, entries: admissionEntries(w.t.Start).OfType(webhooks.Validating).Where(func(other webhooks.Entry) bool { return other.Name != entry.Name })}
	defer others.lift(ctx, &err)
	for _, trial := range w.candidates(entry, func(trial *explore.Trial) string {
		if trial.Verdict != cases.Denied || len(trial.DeniedBy) > 0 || !trial.ByPolicy && !others.entries.HasName(trial.Webhook) {
			return ""
		}
		return trial.Cause()
	}) {
		alone, err := others.try(ctx, trial.Case)
		if err != nil {
			return err
		}
		if alone.Verdict == cases.Denied && alone.Webhook == entry.Name {
			trial.DeniedBy = append(trial.DeniedBy, entry.Name)
		}
	}
	return nil
}

// withAndWithout compares what comes back with what does when this mutator alone is bypassed.
func (w *witness) withAndWithout(ctx context.Context, entry webhooks.Entry) (err error) {
	if !entry.IsPolicy() && !admissionEntries(w.t.Start).HasName(entry.Name) {
		return nil
	}
	without := &bypass{t: w.t, entries: webhooks.Entries{entry}, isNarrow: true}
	defer without.lift(ctx, &err)
	for _, trial := range w.candidates(entry, func(trial *explore.Trial) string {
		if trial.Object == nil || trial.Case.Deletes {
			return ""
		}
		return strings.Join(slices.Sorted(slices.Values(effects(trial.Case.Object.Object, trial.Object))), " ")
	}) {
		changed, err := w.isChangedBy(ctx, without, trial.Case)
		if err != nil {
			return err
		}
		if changed {
			trial.ChangedBy = append(trial.ChangedBy, entry.Name)
		}
	}
	return nil
}

// isChangedBy asks before and after with the bypass, to leave out what differs each time, such as a random name or the time.
func (w *witness) isChangedBy(ctx context.Context, without *bypass, c *cases.Case) (bool, error) {
	first, err := without.try(ctx, c)
	if err != nil {
		return false, err
	}
	mutated, err := tryOne(ctx, w.t, c)
	if err != nil || mutated.Object == nil {
		return false, err
	}
	second, err := without.try(ctx, c)
	if err != nil || first.Object == nil || second.Object == nil {
		// An object that is valid only with the mutator has been changed by it.
		return second.Verdict == cases.Denied || second.Verdict == cases.Refused, err
	}
	unsteady := effects(first.Object, second.Object)
	return slices.ContainsFunc(effects(first.Object, mutated.Object), func(place string) bool { return !slices.Contains(unsteady, place) }), nil
}

func effects(before, after map[string]any) []string {
	return generate.Effects(generate.Recreatable(before), generate.Recreatable(after))
}
