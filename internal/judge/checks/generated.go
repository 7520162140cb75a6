package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

const (
	// maxFindings bounds those of one check that are shrunk and reported, and shrinkTries the requests for each.
	maxFindings = 8
	shrinkTries = 150
)

const errNoSpecimen = check.NotRun("no object was accepted, neither a case nor one made from a schema; list a valid sample under `cases`, and what it needs under `casePrerequisites` or `caseNamespaceLabels`")

// deniedForNamespace is errNoSpecimen with the cause known.
type deniedForNamespace struct{ outcome cases.Outcome }

func (d deniedForNamespace) Error() string {
	return "no object was accepted, and the nearest met " + strings.TrimSuffix(d.outcome.String(), ".") + ". " + d.outcome.NamespaceAdvice()
}

func (deniedForNamespace) Unwrap() error { return errNoSpecimen }

func whyNoSpecimen(all []*explore.Specimen) error {
	for _, specimen := range all {
		if len(specimen.Valid) == 0 && specimen.Nearest.NamespaceAdvice() != "" {
			return deniedForNamespace{specimen.Nearest.Outcome}
		}
	}
	return errNoSpecimen
}

// validSpecimens returns those that have an accepted object, and notes the others. With none wanted, it skips for a reason.
func validSpecimens(t *check.T, all []*explore.Specimen, wanted func(*explore.Specimen) bool, noneWanted check.Skipped) (valid []*explore.Specimen, err error) {
	err = noneWanted
	for _, specimen := range all {
		switch {
		case !wanted(specimen):
		case len(specimen.Valid) == 0:
			t.Notef("%s is left out, since none was accepted; the nearest attempt met %s", specimen.Kind, specimen.Nearest.Outcome)
			err = whyNoSpecimen(all)
		default:
			valid = append(valid, specimen)
		}
	}
	if len(valid) > 0 {
		return valid, nil
	}
	return nil, err
}

// explored is validSpecimens, with their variations sent. It sends none if no kind is wanted.
func explored(ctx context.Context, t *check.T, wanted func(*explore.Specimen) bool, noneWanted check.Skipped) ([]*explore.Specimen, error) {
	all, err := t.Explorer().Specimens(ctx)
	if err != nil {
		return nil, err
	}
	// Only some kinds were tried, so nothing can be said of which are wanted.
	if t.Facts().ReadOnly {
		return nil, explore.ErrNoVariations
	}
	valid, err := validSpecimens(t, all, wanted, noneWanted)
	if err != nil {
		return nil, err
	}
	_, err = t.Explorer().Explore(ctx)
	return valid, err
}

func mutatesOnCreate(specimen *explore.Specimen) bool {
	return len(specimen.Calls(admissionv1.Create, webhooks.Mutating)) > 0
}

const errNoMutator = check.Skipped("no mutating entry is called on CREATE")

func tryOne(ctx context.Context, t *check.T, c *cases.Case) (cases.Outcome, error) {
	answer, err := admitOne(ctx, t, cases.Request{Case: c, Unmask: true})
	return answer.Outcome, err
}

// whileStored does some work with a case stored, if the operator lets it be. It returns the answer to that.
func whileStored(ctx context.Context, t *check.T, request cases.Request, work func() error) (cases.Outcome, error) {
	request.Verb = cases.Store
	stored, err := admitOne(ctx, t, request)
	if err != nil || stored.Verdict != cases.Accepted {
		return stored.Outcome, err
	}
	err = work()
	_, removeErr := t.Admit(ctx, cases.Request{Verb: cases.Remove, Case: request.Case})
	return stored.Outcome, errors.Join(err, removeErr)
}

// whyNotStorable says why no object of a specimen can be stored, or nothing.
func whyNotStorable(t *check.T, specimen *explore.Specimen) string {
	if !specimen.Kind.Storable() {
		return fmt.Sprintf("hookproof stores no generated %s", specimen.Kind.Kind)
	}
	return t.Facts().CannotStore
}

// bypass asks the API server what it makes of an object by itself, with no webhook or policy asked. It is
// planted when it is first needed, which for most operators is never.
type bypass struct {
	t       *check.T
	entries webhooks.Entries
	// isNarrow leaves the admission policies in force that are not among the entries.
	isNarrow bool
	undo     func(context.Context) error
}

func newBypass(t *check.T, specimens []*explore.Specimen) *bypass {
	isCalled := func(entry webhooks.Entry) bool {
		return slices.ContainsFunc(specimens, func(specimen *explore.Specimen) bool { return specimen.Entries.HasName(entry.Name) })
	}
	return &bypass{t: t, entries: admissionEntries(t.Start).Where(isCalled)}
}

func (b *bypass) plant(ctx context.Context) (err error) {
	switch {
	case b.undo != nil:
	case b.isNarrow:
		b.undo, err = b.t.Plant(ctx, check.NarrowBypass{Entries: b.entries})
	default:
		b.undo, err = b.t.Plant(ctx, check.Bypass{Entries: b.entries})
	}
	return err
}

func (b *bypass) try(ctx context.Context, c *cases.Case) (cases.Outcome, error) {
	if err := b.plant(ctx); err != nil {
		return cases.Outcome{}, err
	}
	answer, err := admitOne(ctx, b.t, cases.Request{Case: c, Unchecked: true})
	return answer.Outcome, err
}

// lift joins its own error to the check's.
func (b *bypass) lift(ctx context.Context, err *error) {
	if b.undo != nil {
		*err = errors.Join(*err, b.undo(ctx))
	}
}

// shrink returns the smallest part of a case that still shows something.
func shrink(specimen *explore.Specimen, c *cases.Case, around generate.Path, tries int, shows func(*cases.Case) (bool, error)) (*cases.Case, error) {
	smallest, err := generate.Shrink(specimen.Kind.Schema, c.Object.Object, around, tries, func(object map[string]any) (bool, error) {
		return shows(c.With(object))
	})
	return c.With(smallest), err
}

// brief writes a case's content on one line.
func brief(c *cases.Case) string {
	const limit = 300
	return fmt.Sprintf("the %s %.*s", c.Object.GetKind(), limit, c.Brief())
}

// findings are those of one check.
type findings struct {
	t    *check.T
	list []error
	// reported has a key for each cause.
	reported map[string]bool
	// unreported counts those past maxFindings.
	unreported int
}

func newFindings(t *check.T) *findings { return &findings{t: t, reported: map[string]bool{}} }

// isNew reports whether a cause is yet to be reported, and there is room for it.
func (f *findings) isNew(cause string) bool {
	if f.reported[cause] {
		return false
	}
	if len(f.list) >= maxFindings {
		f.reported[cause] = true
		f.unreported++
		return false
	}
	return true
}

// add reports each cause once, and keeps the cases that show it.
func (f *findings) add(cause string, mismatch error, shownBy ...*cases.Case) {
	if !f.isNew(cause) {
		return
	}
	f.reported[cause] = true
	if len(shownBy) > 0 {
		if file := f.t.Keep(mismatch.Error(), shownBy...); file != "" {
			mismatch = fmt.Errorf("see %s: %w", file, mismatch)
		}
	}
	f.t.Notef("%v", mismatch)
	f.list = append(f.list, mismatch)
}

// first returns the first finding, with the number of the others, or nil.
func (f *findings) first() error {
	if f.unreported > 0 {
		f.t.Notef("%d more were not looked into; mend these, and run again", f.unreported)
	}
	switch len(f.list) {
	case 0:
		return nil
	case 1:
		return f.list[0]
	}
	return fmt.Errorf("%d findings, first: %w", len(f.list), f.list[0])
}
