package compare

import (
	"context"
	"slices"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
)

// probe is one request that both releases get.
type probe struct {
	*cases.Case
	specimen *explore.Specimen
	// parent is the creation that one edit, at the path around, has made this of. An update's parent is its base.
	parent *probe
	around generate.Path
	// isFeature is set if that edit is one that a user would mean, such as another field.
	isFeature bool
	// isUpkeep is set for a label or a deletion, which must stay possible for whatever is stored.
	isUpkeep bool
	// stated is the user's case that it stands for, if that has expectations.
	stated *cases.Case

	earlier answer
	// hasOtherVerdict is set once the present release is known to disagree.
	hasOtherVerdict bool
}

// Probes are the objects that the releases are compared on. The zero value has none.
type Probes struct {
	creations []*probe
	// updates are the user's, with their deletions.
	updates   []*probe
	byKey     map[string]*probe
	specimens []*explore.Specimen
	// isCutShort is set if a handler went down while it was explored.
	isCutShort bool
	// isOutOfTime is set if a handler was too slow for all of its variations.
	isOutOfTime bool
}

// add returns the probe that was there before, if it has the same object.
func (p *Probes) add(added *probe) *probe {
	key := added.Key()
	if p.byKey == nil {
		p.byKey = map[string]*probe{}
	}
	if p.byKey[key] == nil {
		p.byKey[key] = added
		p.creations = append(p.creations, added)
	}
	return p.byKey[key]
}

// Explore adds a release's variations, and the objects on both sides of each of its limits.
func (p *Probes) Explore(ctx context.Context, release *Release) error {
	survey, err := release.explorer.Explore(ctx)
	if err != nil {
		return err
	}
	p.AddSurvey(survey)
	limits, err := findLimits(ctx, release)
	for _, limit := range limits {
		p.add(limit)
	}
	return err
}

// AddSurvey leaves out the objects that made a call fail, and those that were sent only because there was time left.
func (p *Probes) AddSurvey(survey *explore.Survey) {
	p.isCutShort = p.isCutShort || survey.CutShort
	p.isOutOfTime = p.isOutOfTime || survey.OutOfTime
	p.specimens = append(p.specimens, survey.Specimens...)
	for _, specimen := range survey.Specimens {
		made := map[*explore.Trial]*probe{}
		for _, trial := range slices.Concat(specimen.Valid, specimen.Variations) {
			if trial.Verdict == cases.CallFailed || trial.IsExtra {
				continue
			}
			made[trial] = p.add(&probe{
				Case: trial.Case, specimen: specimen, parent: made[trial.Parent], around: trial.Edit.Path,
				isFeature: trial.Parent == nil || trial.Edit.Change == generate.Adds || trial.Edit.Change == generate.Chooses || trial.Edit.Change == generate.Tags,
			})
		}
	}
}

// Merge adds those that were gathered elsewhere.
func (p *Probes) Merge(other *Probes) {
	p.isCutShort = p.isCutShort || other.isCutShort
	p.isOutOfTime = p.isOutOfTime || other.isOutOfTime
	p.specimens = append(p.specimens, other.specimens...)
	for _, creation := range other.creations {
		if creation.parent != nil {
			creation.parent = p.byKey[creation.parent.Key()]
		}
		p.add(creation)
	}
}

// AddCases adds the user's, after the surveys. Only one that is stated can show that a difference is meant.
func (p *Probes) AddCases(stated, others []*cases.Case) {
	for _, c := range slices.Concat(stated, others) {
		added := p.addCase(c)
		if added != nil && added.stated == nil && slices.Contains(stated, c) {
			added.stated = c
		}
	}
}

// addCase returns nil for a kind that neither release looks at.
func (p *Probes) addCase(c *cases.Case) *probe {
	sent := c.With(c.Object.Object)
	if c.Base != nil {
		base := p.addCase(c.Base)
		if base == nil {
			return nil
		}
		update := &probe{Case: sent, specimen: base.specimen, parent: base, isUpkeep: c.Deletes}
		p.updates = append(p.updates, update)
		return update
	}
	isOfItsKind := func(specimen *explore.Specimen) bool {
		return specimen.Kind.GroupVersionKind == c.Object.GroupVersionKind()
	}
	if specimen := lists.First(p.specimens, isOfItsKind); specimen != nil {
		return p.add(&probe{Case: sent, specimen: specimen})
	}
	return nil
}

func casesOf(probes []*probe) []*cases.Case {
	return lists.Map(probes, func(p *probe) *cases.Case { return p.Case })
}
