package fuzz

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/explore/corpus"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/cover"
	"github.com/hookproof/hookproof/internal/model/generate"
)

// rungs are the switches that must all be on, and each of which has a block of its own.
const rungs = 8

func blockAt(line int) cover.Block {
	return cover.Block{File: "m/hook.go", Function: "validate", StartLine: line, EndLine: line, Statements: 1}
}

var controller = cover.Block{File: "m/controller.go", Function: "reconcile", Statements: 1}

// toy is a handler with counters. Its controller runs before every so many readings.
type toy struct {
	answer   func(t *toy, c *cases.Case) cases.Outcome
	risen    cover.Set
	period   int
	readings int
}

func (t *toy) Admit(_ context.Context, requests ...cases.Request) (answers []cases.Answer, err error) {
	for _, request := range requests {
		outcome := t.answer(t, request.Case)
		outcome.Direct = true
		answers = append(answers, cases.Answer{Outcome: outcome})
	}
	return answers, nil
}

func (t *toy) Risen(context.Context) cover.Set {
	t.readings++
	if t.readings%t.period == 0 {
		t.risen[controller] = true
	}
	risen := t.risen
	t.risen = cover.Set{}
	return risen
}

func (t *toy) Blocks() (all, early cover.Set) { return nil, nil }

func isOn(c *cases.Case, rung int) bool {
	value, _ := generate.Path{"spec", fmt.Sprint("switch", rung)}.Get(c.Object.Object)
	return value == true
}

// ladder gives the same answer until all switches are on.
func ladder(t *toy, c *cases.Case) cases.Outcome {
	for rung := range rungs {
		t.risen[blockAt(rung)] = true
		if !isOn(c, rung) {
			return cases.Outcome{Verdict: cases.Accepted}
		}
	}
	return cases.Outcome{Verdict: cases.Panicked, Message: "panic: nil"}
}

// suspects is a referee that only collects.
type suspects []*explore.Trial

func (s *suspects) Suspect(_ *explore.Specimen, trial *explore.Trial, _ bool) { *s = append(*s, trial) }
func (s *suspects) JudgeUrgent(context.Context) error                         { return nil }
func (s *suspects) Excuse()                                                   {}
func (s *suspects) hasPanic() bool {
	return slices.ContainsFunc(*s, func(trial *explore.Trial) bool { return trial.Verdict == cases.Panicked })
}

// newSearch starts from an empty Widget, whose schema has three times as many switches as matter.
func newSearch(t *testing.T, handler *toy, hasTwin bool, from *corpus.Corpus) (*search, *suspects) {
	t.Helper()
	switches := map[string]any{}
	for i := range 3 * rungs {
		switches[fmt.Sprint("switch", i)] = map[string]any{"type": "boolean"}
	}
	root, err := generate.FromCRD(map[string]any{"type": "object", "properties": map[string]any{"spec": map[string]any{"type": "object", "properties": switches}}})
	if err != nil {
		t.Fatal(err)
	}
	kind := &explore.Kind{GroupVersionKind: schema.GroupVersionKind{Group: "a.test", Version: "v1", Kind: "Widget"}, Custom: true, Schema: root}
	specimen := &explore.Specimen{Target: explore.Target{Kind: kind}}
	empty := map[string]any{"apiVersion": "a.test/v1", "kind": "Widget", "metadata": map[string]any{"name": "w"}, "spec": map[string]any{}}
	specimen.Valid = []*explore.Trial{{Case: specimen.Place(empty), Outcome: cases.Outcome{Verdict: cases.Accepted}}}
	survey := &explore.Survey{Specimens: []*explore.Specimen{specimen}}

	handler.risen = cover.Set{}
	referee := &suspects{}
	s := &search{
		line: handler, cluster: handler, tracer: newTracer(nil), novelty: newNovelty(), referee: referee, corpus: from,
		pools: newPools(survey.Specimens, nil, rand.New(rand.NewPCG(1, 2)), true),
	}
	if hasTwin {
		s.tracer.counters = handler
	}
	if err := s.begin(t.Context(), survey, nil); err != nil {
		t.Fatal(err)
	}
	return s, referee
}

// steps goes on for so many batches, or until something holds.
func steps(t *testing.T, s *search, limit int, until func() bool) {
	t.Helper()
	for i := 0; i < limit && !until(); i++ {
		if err := s.step(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}

func never() bool { return false }

func TestCoverageLeadsWhereAnswersDoNot(t *testing.T) {
	kept := &corpus.Corpus{}
	s, referee := newSearch(t, &toy{answer: ladder, period: 5}, true, kept)
	steps(t, s, 400, referee.hasPanic)
	if !referee.hasPanic() {
		t.Fatalf("it reached only %v", s.tracer.reached)
	}
	if len(kept.Entries) != rungs+1 {
		t.Errorf("wanted an entry for each rung and for the panic, and got %d", len(kept.Entries))
	}

	blind, blindReferee := newSearch(t, &toy{answer: ladder}, false, &corpus.Corpus{})
	steps(t, blind, s.batches, blindReferee.hasPanic)
	if blindReferee.hasPanic() {
		t.Error("the ladder is too easy to show anything")
	}

	again, referee := newSearch(t, &toy{answer: ladder, period: 5}, true, kept)
	if !referee.hasPanic() || !maps.Equal(again.tracer.reached, s.tracer.reached) {
		t.Errorf("the corpus alone reaches only %v", again.tracer.reached)
	}
	steps(t, again, 20, never)
	if len(kept.Entries) != rungs+1 {
		t.Errorf("the corpus grew to %d with nothing new", len(kept.Entries))
	}
}

func TestNewAnswersSteerWithNoTwin(t *testing.T) {
	talkative := func(t *toy, c *cases.Case) cases.Outcome {
		for rung := range rungs {
			if rung > 0 && !isOn(c, rung) && isOn(c, 0) {
				return cases.Outcome{Verdict: cases.Denied, Message: fmt.Sprintf("turn on %c", 'a'+rung)}
			}
		}
		return ladder(t, c)
	}
	s, referee := newSearch(t, &toy{answer: talkative}, false, &corpus.Corpus{})
	steps(t, s, 400, referee.hasPanic)
	if !referee.hasPanic() {
		t.Errorf("it got only %d answers", len(s.corpus.Entries))
	}
}

func TestControllersWorkIsNoObjects(t *testing.T) {
	for _, period := range []int{1, 3, 5, 50} {
		handler := &toy{answer: ladder, period: period}
		s, _ := newSearch(t, handler, true, &corpus.Corpus{})
		steps(t, s, 60, never)
		if handler.readings > 8*s.batches {
			t.Errorf("every %d readings: %d batches took %d readings", period, s.batches, handler.readings)
		}
		if !s.tracer.ran[controller] || s.tracer.reached[controller] {
			t.Errorf("every %d readings: it ran %v, and reached %v", period, s.tracer.ran, s.tracer.reached)
		}
	}
}

func TestHandlerThatNeverRepeatsItselfFillsNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	babbler := func(*toy, *cases.Case) cases.Outcome {
		word := make([]rune, 8)
		for i := range word {
			word[i] = 'a' + random.Int32N(26)
		}
		return cases.Outcome{Verdict: cases.Denied, Message: string(word)}
	}
	s, _ := newSearch(t, &toy{answer: babbler}, false, &corpus.Corpus{})
	steps(t, s, 100, never)
	if kept := len(s.corpus.Entries); kept > s.tally.Objects/10 {
		t.Errorf("it kept %d of %d objects", kept, s.tally.Objects)
	}
}

func TestMixOfKnownComplaintsIsNothingNew(t *testing.T) {
	n := newNovelty()
	for _, answer := range []struct {
		message string
		isNew   bool
	}{
		{`spec.a: Invalid value: "x": too short`, true},
		{`[spec.a: Invalid value: "y": too short, spec.b[0]: Required value]`, true},
		{`spec.b[3]: Required value`, false},
		{`[spec.b[1]: Required value, spec.a: Invalid value: "": too short]`, false},
	} {
		trial := &explore.Trial{Case: (&cases.Case{}).With(map[string]any{}), Outcome: cases.Outcome{Verdict: cases.Denied, Message: answer.message}}
		if fresh := n.newAnswers(trial, false); len(fresh) > 0 != answer.isNew {
			t.Errorf("of %s, %q is new", answer.message, fresh)
		}
	}
}

func TestUpdatesAndDeletionsAreSearched(t *testing.T) {
	fragile := func(_ *toy, c *cases.Case) cases.Outcome {
		if c.Base != nil && isOn(c.Base, 1) && (c.Deletes || !isOn(c, 1)) {
			return cases.Outcome{Verdict: cases.Panicked, Message: "panic: nil"}
		}
		return cases.Outcome{Verdict: cases.Accepted}
	}
	s, referee := newSearch(t, &toy{answer: fragile}, false, &corpus.Corpus{})
	s.pools[0].updates, s.pools[0].deletes = true, true
	has := func(operation admissionv1.OperationType) bool {
		return slices.ContainsFunc(*referee, func(trial *explore.Trial) bool { return trial.Broke() && trial.Case.Operation() == operation })
	}
	steps(t, s, 1000, func() bool { return has(admissionv1.Update) && has(admissionv1.Delete) })
	if !has(admissionv1.Update) || !has(admissionv1.Delete) {
		t.Errorf("the suspects are %v", *referee)
	}
}
