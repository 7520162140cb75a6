package explore

import (
	"cmp"
	"context"
	"slices"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
)

const (
	// searchBudget bounds the requests for one target's first valid object, and repairsAtOnce those that answer one complaint.
	searchBudget  = 320
	repairsAtOnce = 64
	batchSize     = 16
	maxRoots      = 200
)

type search struct {
	cluster cases.Admitter
	cases   []*cases.Case
	words   *generate.Words
	// dead has the entries that have been waited for in vain, so that no other kind waits again.
	dead map[string]bool
}

func (s *search) thoroughly(ctx context.Context, targets []Target) (specimens []*Specimen, err error) {
	for _, target := range targets {
		specimen, err := s.specimenOf(ctx, target)
		if err != nil {
			return nil, err
		}
		specimens = append(specimens, specimen)
	}
	return specimens, nil
}

func (s *search) specimenOf(ctx context.Context, target Target) (*Specimen, error) {
	specimen := &Specimen{Target: target}
	smallest := target.smallest()
	samples := s.samplesOf(target)
	first := append(slices.Clip(samples), smallest)[0]
	if err := s.send(ctx, first); err != nil {
		return nil, err
	}
	if first.Verdict == cases.CallFailed && !first.HungUp() {
		specimen.Nearest = first
		return specimen, nil
	}
	if err := s.send(ctx, samples...); err != nil {
		return nil, err
	}
	specimen.Valid = slices.DeleteFunc(samples, func(sample *Trial) bool { return !sample.Accepted() })
	specimen.FromCases = len(specimen.Valid) > 0
	if !specimen.FromCases {
		if err := s.repair(ctx, specimen, smallest); err != nil {
			return nil, err
		}
	}
	for _, valid := range specimen.Valid {
		valid.Parent = nil
		valid.compare()
	}
	return specimen, nil
}

func (t Target) smallest() *Trial {
	return &Trial{Case: t.Place(generate.Smallest(t.Kind.GroupVersionKind, t.Kind.Schema))}
}

// samplesOf lists the user's valid cases of a kind. Those of its other versions follow, since they often fit as they are.
func (s *search) samplesOf(target Target) []*Trial {
	others := s.samplesWhere(target, func(version string) bool { return version != target.Kind.Version })
	all := slices.Concat(s.ownSamplesOf(target), others)
	return all[:min(len(all), maxRoots)]
}

func (s *search) ownSamplesOf(target Target) []*Trial {
	return s.samplesWhere(target, func(version string) bool { return version == target.Kind.Version })
}

func (s *search) samplesWhere(target Target, isWanted func(version string) bool) (samples []*Trial) {
	for _, c := range s.cases {
		kind := c.Object.GroupVersionKind()
		if c.Base == nil && c.Expect == cases.Accepted && kind.GroupKind() == target.Kind.GroupKind() && isWanted(kind.Version) {
			relabelled := generate.Path{"apiVersion"}.With(c.Object.Object, target.Kind.GroupVersion().String())
			samples = append(samples, &Trial{Case: target.Place(relabelled)})
		}
	}
	return samples
}

// send gives a webhook that has only just started the time to be reachable. Any trial may be the
// first to call it, since the schema may have refused all before.
func (s *search) send(ctx context.Context, trials ...*Trial) error {
	err := Send(ctx, s.cluster, trials)
	for _, trial := range trials {
		if err != nil || trial.Verdict != cases.CallFailed || trial.HungUp() || s.dead[trial.Webhook] {
			continue
		}
		trial.Outcome, err = SendPatiently(ctx, s.cluster, trial.Case)
		if trial.Verdict == cases.CallFailed {
			s.dead[trial.Webhook] = true
		}
	}
	return err
}

// repair works from the smallest object towards an accepted one. It goes on from whichever attempt
// has come furthest, and only from one whose complaint is new.
func (s *search) repair(ctx context.Context, specimen *Specimen, smallest *Trial) error {
	var open []*Trial
	heard := map[string]bool{}
	// note reports whether the search is over.
	note := func(trial *Trial) bool {
		switch {
		case trial.Accepted():
			specimen.Valid = []*Trial{trial}
			return true
		case trial.Verdict == cases.CallFailed && !trial.HungUp():
			specimen.Nearest = trial
			return true // the pod may be down, and each further request would only wait
		case trial.Broke():
			specimen.Attempts = append(specimen.Attempts, trial)
		}
		if !heard[trial.Cause()] {
			heard[trial.Cause()] = true
			open = append(open, trial)
		}
		return false
	}
	if err := s.send(ctx, smallest); err != nil {
		return err
	}
	specimen.Nearest = smallest
	over := note(smallest)
	for sent := 0; !over && len(open) > 0 && sent < searchBudget; {
		from := slices.MaxFunc(open, specimen.progress)
		open = slices.DeleteFunc(open, func(other *Trial) bool { return other == from })
		specimen.Nearest = slices.MaxFunc([]*Trial{specimen.Nearest, from}, specimen.progress)
		edits := generate.Repairs(specimen.Kind.Schema, from.Case.Object.Object, from.Message, s.words)
		for batch := range slices.Chunk(edits[:min(len(edits), repairsAtOnce)], batchSize/2) {
			trials := lists.Map(batch, func(edit generate.Edit) *Trial { return specimen.child(from, edit) })
			if err := s.send(ctx, trials...); err != nil {
				return err
			}
			sent += len(trials)
			if over = slices.ContainsFunc(trials, note); over {
				break
			}
		}
	}
	return nil
}

// progress orders attempts by how far they got, then by how few fields are complained of. Among
// equals the one with more repairs is ahead, since many validators name one fault at a time.
func (s *Specimen) progress(a, b *Trial) int {
	stage := func(trial *Trial) int {
		switch {
		case trial.Verdict == cases.Denied && !trial.Undecodable():
			return 2
		case trial.Webhook != "":
			return 1
		}
		return 0
	}
	complaints := func(trial *Trial) int { return max(len(s.Kind.Schema.PathsIn(trial.Message)), 1) }
	return cmp.Or(stage(a)-stage(b), complaints(b)-complaints(a), a.depth()-b.depth())
}

func (t *Trial) depth() int { return len(t.edits()) }

func (t Target) child(parent *Trial, edit generate.Edit) *Trial {
	child := &Trial{Case: t.Place(edit.Apply(parent.Case.Object.Object)), Parent: parent, Edit: edit, tags: parent.tags}
	if edit.Change == generate.Tags {
		child.tags = append(slices.Clip(child.tags), edit.Path)
	}
	return child
}

// compare notes what did not come back of an accepted object. An operator may use up or rewrite its own labels and annotations.
func (t *Trial) compare() {
	if t.Object == nil {
		return
	}
	isTag := func(difference generate.Difference) bool {
		return slices.ContainsFunc(t.tags, func(tag generate.Path) bool { return tag.Within(difference.Path) })
	}
	t.Lost = slices.DeleteFunc(generate.Lost(t.Case.Object.Object, t.Object), isTag)
	t.Altered = slices.DeleteFunc(generate.Altered(t.Case.Object.Object, t.Object), isTag)
}
