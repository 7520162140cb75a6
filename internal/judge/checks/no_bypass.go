package checks

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var noBypass = &check.Check{
	ID: "no-bypass", Level: check.Recommended, Effect: check.Probes, Revision: 2, Needs: working,
	Holds:      "A value that is denied on create cannot be stored by an update, through `scale`, or in another served version.",
	How:        "Takes the denied cases and variations, and sends each as a dry-run update of a stored valid object, through its scale subresource, and in each other version. It counts only if what would be stored is itself denied as a creation. An admission policy's denial counts as a webhook's does.",
	Why:        "The controller trusts what the webhook has checked, and `kubectl edit` and `kubectl scale` are ordinary commands.",
	InTheField: "The rule lists CREATE alone, or the update handler is still the scaffold's stub. The rule does not name `/scale`. It names one version, with matchPolicy Exact.",
	Remedy:     "Run the same validation on UPDATE, on the scale subresource and in every served version.",
	Run: func(ctx context.Context, t *check.T) (message string, err error) {
		validates := func(s *explore.Specimen) bool { return len(s.Calls(admissionv1.Create, webhooks.Validating)) > 0 }
		specimens, err := explored(ctx, t, validates, "no validating entry is called on CREATE")
		if err != nil {
			return "", err
		}
		attempts := &bypassAttempts{t: t, found: newFindings(t), unchecked: newBypass(t, specimens)}
		defer attempts.unchecked.lift(ctx, &err)
		for _, specimen := range specimens {
			if err := attempts.through(ctx, specimen); err != nil {
				return "", err
			}
		}
		switch err := attempts.found.first(); {
		case err != nil:
			return "", err
		case attempts.denied == 0:
			return "", check.Skipped("nothing was denied on create, so there is no rule to get round")
		case attempts.updates+attempts.scalings+attempts.versions == 0:
			return "", check.Skipped(cmp.Or(t.Facts().CannotStore, "no denied object could be sent in another way; the evidence says why"))
		}
		return fmt.Sprintf("%s kept out: %d as updates, %d through scale, %d in other versions",
			check.Count(attempts.denied, "denied value", "denied values"), attempts.updates, attempts.scalings, attempts.versions), nil
	},
}

// maxDenied bounds the denied objects that are tried for one kind.
const maxDenied = 100

// bypassAttempts tries to get denied values stored.
type bypassAttempts struct {
	t         *check.T
	found     *findings
	unchecked *bypass

	denied, updates, scalings, versions int
}

func (a *bypassAttempts) through(ctx context.Context, specimen *explore.Specimen) error {
	denied, err := a.deniedOf(ctx, specimen)
	if err != nil {
		return err
	}
	a.denied += len(denied)
	if err := a.inOtherVersions(ctx, specimen, denied); err != nil {
		return err
	}
	if reason := whyNotStorable(a.t, specimen); reason != "" {
		a.t.Notef("no update or conversion of a %s was tried: %s", specimen.Kind, reason)
		return nil
	}
	if err := a.byUpdate(ctx, specimen, denied); err != nil {
		return err
	}
	return a.byScale(ctx, specimen, denied)
}

// deniedOf lists objects that are denied under the valid one's name, since no update can change that.
func (a *bypassAttempts) deniedOf(ctx context.Context, specimen *explore.Specimen) ([]explore.Denial, error) {
	var candidates []*explore.Trial
	add := func(object map[string]any, edit generate.Edit) {
		named := generate.Path{"metadata", "name"}.With(object, specimen.Best().Case.Name())
		candidates = append(candidates, &explore.Trial{Case: specimen.Place(named), Edit: edit})
	}
	for _, denial := range specimen.Denials() {
		add(denial.Case.Object.Object, denial.Edit)
	}
	for _, c := range a.t.Facts().Cases {
		if c.Expect == cases.Denied && c.Base == nil && c.Object.GroupVersionKind() == specimen.Kind.GroupVersionKind {
			add(c.Object.Object, generate.Edit{})
		}
	}
	return a.stillDenied(ctx, specimen, candidates[:min(len(candidates), maxDenied)])
}

// stillDenied sends creations, and returns those that a validating entry denies by a rule.
func (a *bypassAttempts) stillDenied(ctx context.Context, specimen *explore.Specimen, trials []*explore.Trial) (denied []explore.Denial, err error) {
	err = explore.Send(ctx, a.t, trials)
	for _, trial := range trials {
		if specimen.DeniesByRule(trial.Outcome) {
			denied = append(denied, explore.Denial{Trial: trial, Specimen: specimen})
		}
	}
	return denied, err
}

// sendToStored makes the dry runs while the valid object is stored, and returns how many it made.
func (a *bypassAttempts) sendToStored(ctx context.Context, specimen *explore.Specimen, trials []*explore.Trial) (sent int, err error) {
	if len(trials) == 0 {
		return 0, nil
	}
	stored, err := whileStored(ctx, a.t, cases.Request{Case: specimen.Best().Case}, func() error { return explore.Send(ctx, a.t, trials) })
	if err != nil || stored.Verdict != cases.Accepted {
		a.t.Notef("a %s could not be stored: %s", specimen.Kind, stored)
		return 0, err
	}
	return len(trials), nil
}

func (a *bypassAttempts) byUpdate(ctx context.Context, specimen *explore.Specimen, denied []explore.Denial) error {
	base := specimen.Best().Case
	updates := lists.Map(denied, func(denial explore.Denial) *explore.Trial {
		return &explore.Trial{Case: base.Update(denial.Case.Object.Object)}
	})
	sent, err := a.sendToStored(ctx, specimen, updates)
	a.updates += sent
	for i, update := range updates {
		// Where the entry is not called on updates, every rule has that one cause.
		cause, advice := "update "+specimen.Kind.Kind+denied[i].Cause(), "Run this rule on updates too, at least where the field changes."
		if !specimen.Calls(admissionv1.Update, webhooks.Validating).HasName(denied[i].Webhook) {
			cause, advice = "update "+denied[i].Webhook, "Add UPDATE to the operations of the entry's rule."
		}
		if err != nil || !update.Accepted() || !a.found.isNew(cause) {
			continue
		}
		// A mutator may have put the value right.
		var again []explore.Denial
		again, err = a.stillDenied(ctx, specimen, []*explore.Trial{{Case: base.With(generate.Recreatable(update.Object))}})
		if err == nil && len(again) > 0 && again[0].Cause() == denied[i].Cause() {
			err = a.reportUpdate(ctx, denied[i], cause, advice)
		}
	}
	return err
}

func (a *bypassAttempts) reportUpdate(ctx context.Context, denial explore.Denial, cause, advice string) error {
	specimen := denial.Specimen
	isAccepted := func(c *cases.Case) (bool, error) {
		outcome, err := tryOne(ctx, a.t, c)
		return outcome.Verdict == cases.Accepted, err
	}
	base := specimen.Best().Case
	smallest := denial.Case
	// The base is stored once for all of these tries.
	_, err := whileStored(ctx, a.t, cases.Request{Case: base}, func() (err error) {
		smallest, err = shrink(specimen, denial.Case, denial.Edit.Path, shrinkTries/6, func(c *cases.Case) (bool, error) {
			outcome, err := tryOne(ctx, a.t, c)
			if err != nil || outcome.Cause() != denial.Cause() {
				return false, err
			}
			return isAccepted(base.Update(c.Object.Object))
		})
		return err
	})
	if err != nil {
		return err
	}
	base, err = shrink(specimen, base, nil, shrinkTries/6, func(base *cases.Case) (bool, error) { return isAccepted(base.Update(smallest.Object.Object)) })
	if err == nil {
		a.report(denial, cause, "an update to "+brief(smallest), advice, base.Update(smallest.Object.Object))
	}
	return err
}

// report keeps the way round as a case that expects the denial.
func (a *bypassAttempts) report(denial explore.Denial, cause, way, advice string, c *cases.Case) {
	expected := denial.Expected()
	c.Expect, c.Fields, c.Message = cases.Denied, expected.Fields, expected.Message
	err := assert.Wanted(fmt.Sprintf("%s to be denied, as on create (%s)", way, denial.Message), "that it was accepted")
	a.found.add(cause, remedy.With(err, advice), c)
}

func (a *bypassAttempts) byScale(ctx context.Context, specimen *explore.Specimen, denied []explore.Denial) error {
	path, base := specimen.Kind.ScalePath, specimen.Best().Case
	if path == nil || !slices.Contains(specimen.Kind.Subresources, "scale") {
		return nil
	}
	sizes := []int64{0, 2, generate.Large}
	for _, denial := range denied {
		if size, isNumber := valueAt(path, denial.Case).(int64); isNumber && size >= 0 {
			sizes = append(sizes, size)
		}
	}
	slices.Sort(sizes)
	creations := lists.Map(slices.Compact(sizes), func(size int64) *cases.Case { return base.With(path.With(base.Object.Object, size)) })
	deniedSizes, err := a.stillDenied(ctx, specimen, explore.TrialsOf(creations))
	if err != nil {
		return err
	}
	var scalings []*explore.Trial
	for _, denial := range deniedSizes {
		scalings = append(scalings, &explore.Trial{Case: explore.Scaled(base, valueAt(path, denial.Case).(int64))})
	}
	sent, err := a.sendToStored(ctx, specimen, scalings)
	a.scalings += sent
	for i, scaling := range scalings {
		if scaling.Accepted() {
			way := fmt.Sprintf("scaling a %s to %v", specimen.Kind.Kind, valueAt(path, deniedSizes[i].Case))
			advice := fmt.Sprintf("Add an entry for UPDATE on %s/scale, whose object is a Scale, or put the limit into the CRD's schema.", specimen.Kind.Resource.Resource)
			a.report(deniedSizes[i], "scale "+specimen.Kind.Kind, way, advice, scaling.Case)
		}
	}
	return err
}

func valueAt(path generate.Path, c *cases.Case) any {
	value, _ := path.Get(c.Object.Object)
	return value
}
