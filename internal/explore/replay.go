package explore

import (
	"context"
	"slices"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
)

// Adopt makes a trial of a case from elsewhere, such as a corpus. It returns nil unless the case is of the specimen's kind, and can be sent.
func (s *Specimen) Adopt(c *cases.Case) *Trial {
	if len(s.Valid) == 0 || c.Object.GroupVersionKind() != s.Kind.GroupVersionKind || c.Subresource != "" {
		return nil
	}
	trial := &Trial{Case: s.Place(c.Object.Object), Parent: s.Valid[0], Edit: generate.Edit{Path: generate.Path{"metadata"}, Change: generate.Strains}}
	if changes := generate.Changes(trial.Parent.Case.Object.Object, trial.Case.Object.Object); len(changes) > 0 {
		trial.Edit.Path, trial.Edit.Value = changes[0].Path, changes[0].Now
	}
	if c.Base == nil {
		return trial
	}
	base := s.Place(c.Base.Object.Object)
	if !s.MayStore(base) {
		return nil
	}
	trial.Case = base.Update(trial.Case.Object.Object)
	trial.Case.Deletes = c.Deletes
	return trial
}

// MayStore reports whether a case can be the base of an update. An operator might make as many objects as a large number says, unless a valid sample has that number too.
func (s *Specimen) MayStore(c *cases.Case) bool {
	isLarge := false
	generate.Path{}.Walk(c.Object.Object, func(path generate.Path, value any) bool {
		isSampled := func(valid *Trial) bool {
			sampled, _ := path.Get(valid.Case.Object.Object)
			return sampled == value
		}
		if number, _ := value.(int64); number > 100 && !slices.ContainsFunc(s.Valid, isSampled) {
			isLarge = true
		}
		return !isLarge
	})
	return !isLarge && s.Kind.Storable() && c.Object.GetName() != ""
}

// Take files a trial whose answer is confirmed where the checks look for it.
func (s *Specimen) Take(trial *Trial) {
	switch {
	case trial.Verdict == "":
	case trial.Case.Base == nil:
		trial.compare()
		s.Variations = append(s.Variations, trial)
	case trial.Broke() && !trial.Case.Deletes:
		s.Attempts = append(s.Attempts, trial)
	}
}

// replay adds the corpus to a survey: its creations, and its updates if their bases may be stored.
func (e *Explorer) replay(ctx context.Context, survey *Survey) error {
	if len(e.Corpus) == 0 {
		return nil
	}
	sender := e.NewSender(ctx)
	for _, specimen := range survey.Specimens {
		var trials []*Trial
		for _, c := range e.Corpus {
			if trial := specimen.Adopt(c); trial != nil && !c.Deletes && (c.Base == nil || e.MayStore == nil || e.MayStore()) {
				trials = append(trials, trial)
			}
		}
		for batch := range slices.Chunk(trials, batchSize) {
			if survey.CutShort {
				return nil
			}
			if err := sender.Send(ctx, specimen.Valid[0].Case, batch); err != nil {
				return err
			}
			for _, trial := range batch {
				// No one edit explains its denial, so that shows neither a rule nor a field that was reached.
				if trial.Verdict != cases.Denied {
					specimen.Take(trial)
				}
			}
			survey.Sent += len(batch)
			survey.CutShort = sender.GaveUp
		}
	}
	return nil
}

// Knowing returns an explorer that has a survey already, so that the checks judge its trials and vary nothing.
func (e *Explorer) Knowing(survey *Survey) *Explorer {
	knowing := *e
	knowing.specimens, knowing.searched, knowing.survey = survey.Specimens, true, survey
	return &knowing
}
