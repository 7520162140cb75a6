package explore

import (
	"cmp"
	"container/heap"
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/pkg/scenario"
)

const (
	// The default budget grows with the number of kinds.
	leastBudget   = 1200
	budgetPerKind = 200
	// timeEach, for each request of the budget, ends the variations of a slow handler, such as one whose own client is throttled.
	timeEach = 50 * time.Millisecond
	// pairEvery is how often a variation is two accepted ones together, since many rules are about two fields.
	pairEvery = 8
	// repairsPerField bounds the attempts to get one added field accepted.
	repairsPerField = 4
	// maxCost ends a schema that contains itself.
	maxCost = 24
	// maxAnswers bounds the whole objects that are kept of one target's answers.
	maxAnswers = 150
)

// vary always goes on with the target whose next edit is the cheapest.
func vary(ctx context.Context, sender *Sender, specimens []*Specimen, settings scenario.Generate) (*Survey, error) {
	began := time.Now()
	var walkers []*walker
	for _, specimen := range specimens {
		specimen.Variations = nil
		if len(specimen.Valid) > 0 {
			walkers = append(walkers, newWalker(specimen, settings.Seed))
		}
	}
	survey := &Survey{Specimens: specimens, Began: began, Budget: cmp.Or(settings.Requests, max(leastBudget, budgetPerKind*len(walkers)))}
	for len(walkers) > 0 && survey.Sent < survey.Budget && !sender.GaveUp {
		if time.Since(began) > time.Duration(max(survey.Budget, leastBudget))*timeEach {
			survey.OutOfTime = true
			break
		}
		w := slices.MinFunc(walkers, func(a, b *walker) int { return a.nextCost() - b.nextCost() })
		batch, sources := w.next(min(batchSize, survey.Budget-survey.Sent))
		if len(batch) == 0 {
			walkers = slices.DeleteFunc(walkers, func(other *walker) bool { return other == w })
			continue
		}
		if err := sender.Send(ctx, w.Valid[0].Case, batch); err != nil {
			return nil, err
		}
		survey.Sent += len(batch)
		for i, trial := range batch {
			w.learn(trial, sources[i])
		}
	}
	survey.Took, survey.CutShort = time.Since(began), sender.GaveUp
	return survey, nil
}

// walker goes through one target's schema, the cheapest edits first.
type walker struct {
	*Specimen
	random *rand.Rand
	queue  queue
	// queued has the keys of all edits so far, and mutations the ways in which answers have differed from their requests.
	queued, mutations map[string]bool
	// added are the accepted additions to the first valid object.
	added []*Trial
	taken int
}

// source is an object that edits wait for. One that is not accepted gives way to the first of its variations that is.
type source struct{ *Trial }

func newWalker(specimen *Specimen, seed int64) *walker {
	w := &walker{Specimen: specimen, random: rand.New(rand.NewPCG(uint64(seed), 0)), queued: map[string]bool{}, mutations: map[string]bool{}}
	for _, valid := range specimen.Valid {
		w.enqueue(&source{valid}, generate.Variations(w.Kind.Schema, valid.Case.Object.Object, nil), 0)
	}
	return w
}

func (w *walker) enqueue(from *source, edits []generate.Edit, penalty int) {
	for _, edit := range edits {
		if key := edit.Key(); !w.queued[key] && edit.Cost <= maxCost {
			w.queued[key] = true
			heap.Push(&w.queue, waiting{from, edit, edit.Cost + penalty, w.random.Uint64()})
		}
	}
}

// nextCost grows with what a target has had already, so that a wide schema leaves some of the budget to the others.
func (w *walker) nextCost() int {
	const requestsPerStep = 150
	if len(w.queue) == 0 {
		return 0
	}
	return w.queue[0].cost*requestsPerStep + w.taken
}

// next returns a batch, and the source of each. That of a pair is nil.
func (w *walker) next(limit int) (batch []*Trial, sources []*source) {
	for len(batch) < limit && len(w.queue) > 0 {
		w.taken++
		if pair := w.pair(); pair != nil {
			batch, sources = append(batch, pair), append(sources, nil)
			continue
		}
		item := heap.Pop(&w.queue).(waiting)
		batch, sources = append(batch, w.child(item.from.Trial, item.edit)), append(sources, item.from)
	}
	return batch, sources
}

// pair returns nil unless one is due.
func (w *walker) pair() *Trial {
	if w.taken%pairEvery != 0 || len(w.added) < 2 {
		return nil
	}
	// The earlier ones are nearer the top, so they are drawn more often.
	draw := func() *Trial { return w.added[w.random.IntN(w.random.IntN(len(w.added))+1)] }
	first, second := draw(), draw()
	key := first.Edit.Key() + second.Edit.Key()
	if first.Edit.Path.Touches(second.Edit.Path) || w.queued[key] {
		return nil
	}
	w.queued[key] = true
	return &Trial{Case: w.Place(generate.Merge(first.Case.Object.Object, second.Case.Object.Object)), Parent: first, Edit: second.Edit}
}

func (w *walker) learn(trial *Trial, from *source) {
	if trial.Verdict == "" {
		return
	}
	w.Variations = append(w.Variations, trial)
	trial.compare()
	w.trim(trial)
	if from == nil || trial.Edit.Change != generate.Adds || trial.Broke() {
		return
	}
	if trial.Accepted() && !from.Accepted() {
		w.strainAgain(from.Edit.Path, trial)
		from.Trial = trial
	}
	if trial.Accepted() && trial.root() == w.Valid[0] {
		w.added = append(w.added, trial)
	}
	object, below := trial.Case.Object.Object, &source{trial}
	if trial.Accepted() {
		w.enqueue(below, generate.Variations(w.Kind.Schema, object, trial.Edit.Path), 0)
		return
	}
	if trial.Parent.Accepted() {
		w.enqueue(below, w.repairsOf(trial), 1)
	}
	// What the schema refuses mostly stays refused, so that comes later still.
	penalty := 1
	if trial.Verdict != cases.Denied {
		penalty = 2
	}
	w.enqueue(below, generate.Variations(w.Kind.Schema, object, trial.Edit.Path), penalty)
}

// strainAgain empties and doubles a field again once it has an accepted value, since the first tries were made of one that was not.
func (w *walker) strainAgain(field generate.Path, accepted *Trial) {
	for _, edit := range generate.Variations(w.Kind.Schema, accepted.Case.Object.Object, field) {
		if edit.Change == generate.Strains && len(edit.Path) == len(field) {
			delete(w.queued, edit.Key())
			w.enqueue(&source{accepted}, []generate.Edit{edit}, 0)
		}
	}
}

func (w *walker) repairsOf(trial *Trial) []generate.Edit {
	edits := generate.Repairs(w.Kind.Schema, trial.Case.Object.Object, trial.Message)
	edits = slices.DeleteFunc(edits, func(edit generate.Edit) bool {
		return edit.Change != generate.Adds || !edit.Path.Within(trial.Edit.Path)
	})
	edits = edits[:min(len(edits), repairsPerField)]
	for i := range edits {
		edits[i].Cost = trial.Edit.Cost
	}
	return edits
}

// trim keeps an answer's object only if it differs from the request in a new way, so that memory does not grow with the budget.
func (w *walker) trim(trial *Trial) {
	if trial.Object == nil {
		return
	}
	var fields []string
	for _, change := range generate.Changes(trial.Case.Object.Object, trial.Object) {
		fields = append(fields, change.Path.Field())
	}
	mutation := strings.Join(fields, " ")
	if w.mutations[mutation] || len(w.mutations) == maxAnswers {
		trial.Object = nil
		return
	}
	w.mutations[mutation] = true
}

func (t *Trial) root() *Trial {
	if t.Parent == nil {
		return t
	}
	return t.Parent.root()
}

type waiting struct {
	from *source
	edit generate.Edit
	cost int
	// lot decides among equals.
	lot uint64
}

// queue implements heap.Interface.
type queue []waiting

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q queue) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(q[i].cost, q[j].cost), cmp.Compare(q[i].lot, q[j].lot)) < 0
}
func (q *queue) Push(item any) { *q = append(*q, item.(waiting)) }
func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
