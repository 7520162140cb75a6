package fuzz

import (
	"math/rand/v2"
	"reflect"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/explore/corpus"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// These bound the objects that all pools hold together, and with corpus.MaxSize the search's memory.
const (
	maxFinds  = 1000
	maxSteps  = 1500
	maxRecent = 200
)

// pool has the objects of one target that new ones are made from.
type pool struct {
	*explore.Specimen
	words  *generate.Words
	random *rand.Rand
	// finds have reached new code or got a new answer, steps have a field that none had before, and recent ones let edits add up.
	finds, steps, recent shelf
	updates, deletes     bool
	// harmful counts the crashes and timeouts that edits have caused, by their keys and by their fields.
	harmful map[string]int
}

// shelf replaces a seed at random once it is full.
type shelf struct {
	seeds []*seed
	limit int
}

type seed struct {
	trial *explore.Trial
	// isBase is set if it may be stored, and uses counts the objects that were made from it.
	isBase bool
	uses   int
}

func newPools(specimens []*explore.Specimen, words *generate.Words, random *rand.Rand, mayStore bool) (pools []*pool) {
	specimens = slices.DeleteFunc(slices.Clone(specimens), func(specimen *explore.Specimen) bool { return len(specimen.Valid) == 0 })
	for _, specimen := range specimens {
		isCalled := func(operation admissionv1.OperationType) bool {
			return mayStore && specimen.Kind.Storable() && len(specimen.Calls(operation, webhooks.Validating, webhooks.Mutating)) > 0
		}
		p := &pool{Specimen: specimen, words: words, random: random, updates: isCalled(admissionv1.Update), deletes: isCalled(admissionv1.Delete), harmful: map[string]int{}}
		p.finds.limit, p.steps.limit, p.recent.limit = maxFinds/len(specimens)+1, maxSteps/len(specimens)+1, maxRecent/len(specimens)+1
		p.finds.seeds = []*seed{{trial: specimen.Valid[0], isBase: specimen.MayStore(specimen.Valid[0].Case)}}
		pools = append(pools, p)
	}
	return pools
}

// put takes a trial that a handler has answered, unless it is too large.
func (p *pool) put(s *shelf, trial *explore.Trial) {
	if !trial.Accepted() && trial.Verdict != cases.Denied || trial.Case.Deletes {
		return
	}
	if content, _ := json.Marshal(trial.Case.Object.Object); len(content) > corpus.MaxSize/2 { // it came from JSON
		return
	}
	// It keeps neither its answer nor its ancestors alive, and counts as no ordinary object.
	kept := &seed{trial: &explore.Trial{Case: trial.Case, Outcome: cases.Outcome{Verdict: trial.Verdict}, Parent: p.Valid[0], Edit: trial.Edit}}
	kept.trial.Edit.Change = generate.Strains
	kept.isBase = trial.Accepted() && trial.Case.Base == nil && p.MayStore(trial.Case)
	if len(s.seeds) < s.limit {
		s.seeds = append(s.seeds, kept)
		return
	}
	s.seeds[p.random.IntN(len(s.seeds))] = kept
}

// draw favours the finds, and among a few of them takes the least used.
func (p *pool) draw() *seed {
	seeds := [][]*seed{p.finds.seeds, p.finds.seeds, p.steps.seeds, p.recent.seeds}[p.random.IntN(4)]
	if len(seeds) == 0 {
		seeds = p.finds.seeds
	}
	var drawn []*seed
	for range 3 {
		drawn = append(drawn, seeds[p.random.IntN(len(seeds))])
	}
	return slices.MinFunc(drawn, func(a, b *seed) int { return a.uses - b.uses })
}

// batch makes several trials of each seed, so that its updates share the work for their base.
func (p *pool) batch(creationsOnly bool) (trials []*explore.Trial) {
	const perSeed = 8
	for range batchSize / perSeed {
		from := p.draw()
		from.uses++
		for range perSeed {
			if trial := p.next(from, creationsOnly); trial != nil {
				trials = append(trials, trial)
			}
		}
	}
	return trials
}

// next makes a trial by one edit of a seed, so that the edit explains whatever is new in the answer. It returns nil for a draw that is of no use.
func (p *pool) next(from *seed, creationsOnly bool) *explore.Trial {
	parent, lot := from.trial, p.random.IntN(100)
	base := parent.Case.Base
	switch {
	case creationsOnly:
		base = nil
	case from.isBase && p.deletes && lot < 5:
		deletion := &explore.Trial{Case: parent.Case.Update(parent.Case.Object.Object), Parent: parent, Edit: parent.Edit}
		deletion.Case.Deletes = true
		return p.unlessHarmful(deletion)
	case from.isBase && p.updates && lot < 40:
		base = parent.Case
	}
	edit := p.edit(parent)
	if len(edit.Path) == 0 {
		return nil
	}
	trial := &explore.Trial{Case: p.Place(edit.Apply(parent.Case.Object.Object)), Parent: parent, Edit: edit}
	if base != nil {
		if trial.Case.Object.GetName() != base.Object.GetName() {
			return nil
		}
		trial.Case = base.Update(trial.Case.Object.Object)
	}
	return p.unlessHarmful(trial)
}

func (p *pool) edit(parent *explore.Trial) generate.Edit {
	object := parent.Case.Object.Object
	if p.random.IntN(4) == 0 {
		if grafts := graftsOf(object, p.draw().trial.Case.Object.Object); len(grafts) > 0 {
			return grafts[p.random.IntN(len(grafts))]
		}
	}
	return generate.Mutate(p.random, p.Kind.Schema, object, parent.Edit.Path, p.words)
}

// graftsOf lists the edits that bring a part of a donor into an object, since many rules are about two fields.
func graftsOf(object, donor map[string]any) (grafts []generate.Edit) {
	generate.Path{}.Walk(generate.Content(donor), func(path generate.Path, value any) bool {
		own, isThere := path.Get(object)
		if reflect.DeepEqual(own, value) {
			return false
		}
		// The donor's metadata has no name.
		if !slices.Equal(path, generate.Path{"metadata"}) {
			grafts = append(grafts, generate.Edit{Path: path, Change: generate.Strains, Value: value})
		}
		if items, isList := own.([]any); isList {
			donated, _ := value.([]any)
			grafts = append(grafts, generate.Edit{Path: path, Change: generate.Strains, Value: slices.Concat(items, donated)})
		}
		return isThere
	})
	return grafts
}

// avoid keeps the search from an edit that took a handler down or kept it waiting, since each such answer costs seconds.
func (p *pool) avoid(trial *explore.Trial) {
	p.harmful[trial.Edit.Key()]++
	p.harmful[trial.Edit.Path.Field()]++
}

// unlessHarmful gives up on a whole field once a second value of it has done harm.
func (p *pool) unlessHarmful(trial *explore.Trial) *explore.Trial {
	if len(p.harmful) > 0 && (p.harmful[trial.Edit.Key()] > 0 || p.harmful[trial.Edit.Path.Field()] > 1) {
		return nil
	}
	return trial
}
