package checks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/explore/compare"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var upgradeKeepsObjects = &check.Check{
	ID: "upgrade-keeps-objects", Level: check.Required, Effect: check.Replaces, Revision: 2, Upgrades: true,
	Needs:      needsWorking("upgrade-keeps-trust", "cold-start-recovers"),
	Holds:      "Objects that were stored under the earlier release can be listed, changed and deleted after the upgrade, and after a cold start.",
	How:        "Under `upgradeFrom` it stores objects of each kind in every served version: valid ones, a few that have all the fields that the variations reached, and cases and variations that only the new release denies. It upgrades, lists them in every version and labels them, does so again after a start from zero pods with the API server's cache of conversions emptied, and deletes them. A finalizer that waits is listed. So is a clear denial, which is a fault only for a label on an object that the new release would itself accept.",
	Why:        "No real cluster is empty at an upgrade.",
	InTheField: "The new release lists its objects before it serves, and that list needs its own conversion webhook. It adds a default to an old object, and then denies that as a change.",
	Remedy:     "Serve the webhooks before anything waits for a cache, and have the handlers take objects that lack what today's mutator adds.",
	Skip:       func(facts check.Facts) string { return cmp.Or(unlessUpgrades(facts), facts.CannotStore) },
	Run: func(ctx context.Context, t *check.T) (string, error) {
		earlier, err := installEarlier(ctx, t)
		if err != nil {
			return "", err
		}
		release, record, err := searchEarlier(ctx, t)
		if err != nil {
			return "", err
		}
		old, err := storeOldObjects(ctx, t, release.Specimens())
		if err != nil {
			return "", err
		}
		count, outlived := check.Count(len(old), "object", "objects"), "the upgrade and a cold start"
		if t.Facts().HasOnlyPolicies() {
			outlived = "the upgrade"
		}
		if err := outliveUpgrade(ctx, t, earlier, old); err != nil {
			return "", fmt.Errorf("with %s stored: %w", count, err)
		}
		feedVerdicts(ctx, t, record)
		return count + " of the earlier release outlived " + outlived, nil
	},
}

// oldObject is one that is stored under the earlier release.
type oldObject struct {
	*cases.Case
	kind *explore.Kind
	// couldChange is set if that release let it be labelled.
	couldChange bool
}

// perVersion bounds the valid objects of each kind and version.
const perVersion = 3

// maxDeniedNow bounds the variations of each that only the new release may deny.
const maxDeniedNow = 20

// searchEarlier sends the earlier release its variations. The record is nil unless upgrade-keeps-verdicts is to come.
func searchEarlier(ctx context.Context, t *check.T) (earlier *compare.Release, record *compare.Record, err error) {
	earlier, err = comparedEarlier(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	if t.Wanted(keepsVerdictsID) {
		record, err = recordEarlier(ctx, t, earlier)
		return earlier, record, err
	}
	return earlier, nil, earlier.Vary(ctx)
}

func storeOldObjects(ctx context.Context, t *check.T, found []*explore.Specimen) (old []oldObject, err error) {
	isStored := func(s *explore.Specimen) bool { return s.Kind.Storable() && !s.IsUnwatched }
	specimens, err := validSpecimens(t, found, isStored, "the earlier release's entries are for no kind that hookproof stores")
	if err != nil {
		return nil, err
	}
	for _, specimen := range specimens {
		list, err := candidates(ctx, t, specimen)
		if err != nil {
			return nil, err
		}
		for _, c := range list {
			// Each version and each variation brings an object of the same name.
			if slices.ContainsFunc(old, func(other oldObject) bool { return other.IsSame(c) }) {
				c.Object = c.With(generate.Path{"metadata", "name"}.With(c.Object.Object, fmt.Sprint(c.Name(), "-", len(old)))).Object
			}
			object := oldObject{Case: c, kind: specimen.Kind}
			isStored, err := object.store(ctx, t)
			if err != nil {
				return nil, err
			}
			if isStored {
				old = append(old, object)
			}
		}
	}
	if len(old) == 0 {
		return nil, check.NotRun("the earlier release let no object be stored; list a sample under `cases`")
	}
	if _, err := t.Await(ctx, check.Wait{For: "the earlier release to serve", State: check.Trusted}); err != nil {
		return nil, check.NotRun("the earlier release itself does not bear the stored objects: " + err.Error())
	}
	return old, nil
}

// candidates are copies, so that none becomes a running pod.
func candidates(ctx context.Context, t *check.T, specimen *explore.Specimen) (list []*cases.Case, err error) {
	fullest, err := specimen.Fullest(ctx, t)
	if err != nil {
		return nil, err
	}
	for _, c := range append(explore.CasesOf(specimen.Valid[:min(len(specimen.Valid), perVersion)]), lists.Where(fullest, specimen.MayStore)...) {
		list = append(list, c.With(c.Object.Object))
	}
	isInvalidNow := func(c *cases.Case) bool {
		return c.Expect == cases.Denied && c.Base == nil && c.Object.GroupVersionKind() == specimen.Kind.GroupVersionKind
	}
	var varied []*cases.Case
	if survey := t.Explorer().Explored(); survey != nil {
		varied = lists.Where(survey.Cases(), func(c *cases.Case) bool { return isInvalidNow(c) && specimen.MayStore(c) })
	}
	for _, c := range append(lists.Where(t.Facts().Cases, isInvalidNow), varied[:min(len(varied), maxDeniedNow)]...) {
		copied := c.With(c.Object.Object)
		copied.Expect = cases.Denied
		list = append(list, copied)
	}
	return list, nil
}

func (o *oldObject) store(ctx context.Context, t *check.T) (isStored bool, err error) {
	stored, err := admitOne(ctx, t, cases.Request{Verb: cases.Store, Case: o.Case})
	if err != nil {
		return false, err
	}
	if stored.Verdict != cases.Accepted {
		if o.Expect == cases.Accepted {
			t.Notef("%s is left out, since the earlier release would not store it: %s", o, stored.Outcome)
		}
		return false, nil
	}
	labelled := o.Update(generate.Path{"metadata", "labels", objects.TouchedLabel}.With(o.Object.Object, "true"))
	changed, err := admitOne(ctx, t, cases.Request{Case: labelled})
	o.couldChange = changed.Verdict == cases.Accepted
	return true, err
}

func (o oldObject) String() string { return fmt.Sprintf("%s, stored as %s,", o.Case, o.kind.Version) }

func outliveUpgrade(ctx context.Context, t *check.T, earlier *webhooks.Snapshot, old []oldObject) error {
	if err := upgrade(ctx, t, earlier); err != nil {
		return err
	}
	if _, err := t.Act(ctx, check.Settle{WithoutCases: true}); err != nil {
		return err
	}
	if err := useOldObjects(ctx, t, old, "after the upgrade"); err != nil {
		return err
	}
	if err := outliveColdStart(ctx, t, old); err != nil {
		return err
	}
	for _, object := range slices.Backward(old) {
		if err := object.delete(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// inVersions returns the object in each version that the new release serves, its own first.
func (o oldObject) inVersions(served []schema.GroupVersionResource) (list []*cases.Case) {
	served = slices.SortedFunc(slices.Values(served), func(a, b schema.GroupVersionResource) int { return strings.Compare(a.Version, b.Version) })
	for _, resource := range served {
		switch {
		case resource == o.kind.Resource:
			list = slices.Insert(list, 0, o.Case)
		case resource.GroupResource() == o.kind.Resource.GroupResource():
			list = append(list, o.With(generate.Path{"apiVersion"}.With(o.Object.Object, resource.GroupVersion().String())))
		}
	}
	return list
}

func useOldObjects(ctx context.Context, t *check.T, old []oldObject, when string) error {
	for _, object := range old {
		versions := object.inVersions(t.Facts().Served)
		if len(versions) == 0 {
			t.Notef("%s is of a kind that the new release does not have", object)
			continue
		}
		var stored map[string]any
		for _, c := range slices.Backward(versions) {
			listed, err := admitOne(ctx, t, cases.Request{Verb: cases.List, Case: c, Patient: true})
			if err != nil {
				return err
			}
			if listed.Verdict != cases.Accepted {
				return assert.Wanted(fmt.Sprintf("%s to be listed as %s %s", object, c.Object.GroupVersionKind().Version, when), "%s", listed.Outcome)
			}
			stored = listed.Object
		}
		if err := object.change(ctx, t, versions[0], stored, when); err != nil {
			return err
		}
	}
	return nil
}

// change labels the object, which is given as a case in a served version and as it is stored.
func (o oldObject) change(ctx context.Context, t *check.T, c *cases.Case, stored map[string]any, when string) error {
	changed, err := admitOne(ctx, t, cases.Request{Verb: cases.Label, Case: c, Patient: true})
	if err != nil || changed.Verdict == cases.Accepted {
		return err
	}
	isFault := o.couldChange
	if isFault && !changed.Broke() {
		// An object that the new release would not take at all is for its user to correct.
		anew, err := admitOne(ctx, t, cases.Request{Case: c.With(generate.Path{"metadata"}.With(stored, o.Object.Object["metadata"]))})
		if err != nil {
			return err
		}
		isFault = anew.Verdict == cases.Accepted
	}
	if isFault {
		return assert.Wanted(fmt.Sprintf("%s to take a label %s", o, when), "%s", changed.Outcome)
	}
	t.Notef("%s takes no label %s: %s", o, when, changed.Outcome)
	return nil
}

func (o oldObject) delete(ctx context.Context, t *check.T) error {
	versions := o.inVersions(t.Facts().Served)
	if len(versions) == 0 {
		return nil
	}
	deleted, err := admitOne(ctx, t, cases.Request{Verb: cases.Delete, Case: versions[0], Patient: true})
	switch {
	case err != nil:
		return err
	case deleted.Broke():
		return assert.Wanted(o.String()+" to be deleted", "%s", deleted.Outcome)
	case deleted.Verdict != cases.Accepted:
		t.Notef("%s could not be deleted: %s", o, deleted.Outcome)
	}
	removed, err := admitOne(ctx, t, cases.Request{Verb: cases.Remove, Case: versions[0]})
	if removed.Message != "" {
		t.Notef("a finalizer waits, and hookproof took it off: %s", removed.Message)
	}
	return err
}

func outliveColdStart(ctx context.Context, t *check.T, old []oldObject) error {
	if t.Facts().HasOnlyPolicies() {
		return nil
	}
	if _, err := t.Act(ctx, check.Stop{Cold: true}); err != nil {
		return err
	}
	if _, err := t.Act(ctx, check.Start{For: "the new release to start from zero pods", Until: []webhooks.Rule{webhooks.RolledOut}, WithoutCases: true}); err != nil {
		return err
	}
	return useOldObjects(ctx, t, old, "after a cold start")
}
