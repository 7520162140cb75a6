package explore

import (
	"cmp"
	"container/heap"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
)

const (
	// maxDepth ends a schema that contains itself.
	maxDepth = 32
	// maxWaiting bounds the memory of one target's queue, and maxWaitingLate that which late steps may take.
	maxWaiting     = 50_000
	maxWaitingLate = 10_000
	// maxAnswers bounds the whole objects that are kept of one target's answers.
	maxAnswers = 150
)

// walker goes through one target's schema: the operator's own fields first, and among them the cheapest edits.
type walker struct {
	*Specimen
	words  *generate.Words
	random *rand.Rand
	queue  queue
	queued map[editKey]bool
	taken  int

	// mutations are the ways in which answers have differed from their requests, and heard the causes of denials.
	mutations, heard map[string]bool
	waking           *waking
	pairs            *pairs
}

// editKey keeps an edit from being made twice. One that was made of a rejected object is made again of an accepted one.
type editKey struct {
	edit       string
	round      int
	ofAccepted bool
}

// newWalker takes the valid objects' answers as the searcher gave them.
func newWalker(specimen *Specimen, answered []*Trial, words *generate.Words, seed int64) *walker {
	w := &walker{
		Specimen: specimen, words: words, random: rand.New(rand.NewPCG(uint64(seed), 0)),
		queued: map[editKey]bool{}, mutations: map[string]bool{}, heard: map[string]bool{},
		waking: newWaking(specimen.Target, answered[0]), pairs: newPairs(specimen.Kind.Schema),
	}
	for i, valid := range specimen.Valid {
		w.enqueue(branch{}, valid, w.variationsOf(valid, nil), 0)
		if round, wakes := w.waking.note(answered[i], nil); wakes {
			w.enqueue(round, valid, w.variationsOf(valid, nil), 0)
		}
	}
	return w
}

func (w *walker) variationsOf(trial *Trial, at generate.Path) []generate.Edit {
	return generate.Variations(w.Kind.Schema, trial.Case.Object.Object, at, w.words)
}

func (w *walker) enqueue(on branch, from *Trial, edits []generate.Edit, penalty int) {
	for _, edit := range edits {
		w.enqueueAs(edit.Key(), &step{branch: on, from: from, edit: edit, cost: edit.Cost + penalty})
	}
}

func (w *walker) enqueueAs(name string, s *step) {
	key := editKey{name, s.round, s.from.Accepted()}
	if w.queued[key] || w.queued[editKey{name, s.round, true}] || len(s.edit.Path) > maxDepth {
		return
	}
	s.isLate = s.isLate || w.isLate(s.edit)
	if len(w.queue) < maxWaitingLate || !s.isLate && len(w.queue) < maxWaiting {
		w.queued[key] = true
		w.push(s)
	}
}

func (w *walker) push(s *step) {
	s.lot = w.random.Uint64()
	heap.Push(&w.queue, s)
}

// isLate holds for what lies deep within Kubernetes' types, and for a key anywhere but in metadata.
func (w *walker) isLate(edit generate.Edit) bool {
	if edit.Change == generate.Tags {
		return !slices.Contains(edit.Path, "metadata")
	}
	return w.Kind.Schema.IsDeeplyEmbedded(edit.Path)
}

// isDone reports whether nothing waits. It first adds the pairs, once only late steps are left.
func (w *walker) isDone() bool {
	if len(w.queue) == 0 || w.queue[0].isLate {
		for _, pair := range w.pairs.planned() {
			w.push(pair)
		}
	}
	return len(w.queue) == 0
}

// compare orders walkers by their next steps. What a target has had already counts too, so that a wide schema leaves some of the budget to the others.
func (w *walker) compare(other *walker) int {
	const requestsPerCost = 150
	own, others := w.queue[0], other.queue[0]
	return cmp.Or(own.tier()-others.tier(), (own.cost-others.cost)*requestsPerCost+w.taken-other.taken)
}

// next returns a batch, and the step of each. Either all are late, or none is.
func (w *walker) next(limit int) (batch []*Trial, steps []*step) {
	isLate := w.queue[0].isLate
	for len(batch) < limit && len(w.queue) > 0 && w.queue[0].isLate == isLate {
		w.taken++
		var s *step
		if w.taken%pairEvery == 0 {
			s = w.pairs.drawn(w.random)
		}
		if s == nil {
			s = heap.Pop(&w.queue).(*step)
		}
		batch, steps = append(batch, w.trialOf(s)), append(steps, s)
	}
	return batch, steps
}

func (w *walker) trialOf(s *step) *Trial {
	if s.second == nil {
		trial := w.child(s.from, s.edit)
		trial.isRepair = s.mending != nil
		return trial
	}
	object := generate.Replay(s.from.Case.Object.Object, s.second.edits())
	return &Trial{Case: w.Place(object), Parent: s.from, Edit: s.edit, tags: slices.Concat(s.from.tags, s.second.tags)}
}

func (w *walker) learn(trial *Trial, s *step) {
	// A converter may keep its own data under a key, and need not make sense of another value there.
	isConvertersKey := len(trial.tags) > 0 && trial.Verdict == cases.CallFailed && trial.Webhook == "" && !trial.Halted
	if trial.Verdict == "" || isConvertersKey {
		return
	}
	w.Variations = append(w.Variations, trial)
	changed := trial.changedFields()
	if len(changed) > 0 {
		trial.compare()
	}
	w.trim(trial, changed)
	switch {
	case s.second != nil:
	case s.mending != nil:
		w.goOnMending(s.mending, trial, changed)
	case trial.Broke():
	case trial.Accepted():
		w.goOn(s.branch, trial, trial.firstRejected().Edit, changed)
	default:
		w.hear(s.branch, trial)
		w.mend(s.branch, trial)
	}
}

// goOn varies what an edit has brought into an accepted object, which may have needed repairs after that edit.
func (w *walker) goOn(on branch, accepted *Trial, edit generate.Edit, changed []string) {
	if accepted.root() == w.Valid[0] {
		w.pairs.add(&feature{Trial: accepted, edit: edit, branch: on})
	}
	wasMended := !accepted.Parent.Accepted()
	if on.round == 0 && edit.Change != generate.Strains {
		if round, wakes := w.waking.note(accepted, changed); wakes {
			round.isLate = round.isLate || on.isLate
			isElsewhere := func(other generate.Edit) bool { return !other.Path.Within(edit.Path) }
			w.enqueue(round, accepted, lists.Where(w.variationsOf(accepted, nil), isElsewhere), -1)
		}
	}
	if edit.Change != generate.Adds && edit.Change != generate.Tags {
		return
	}
	// Most keys mean nothing to most kinds.
	on.isLate = on.isLate || edit.Change == generate.Tags && !wasMended
	isNew := func(other generate.Edit) bool {
		return wasMended || other.Change != generate.Removes || len(other.Path) > len(edit.Path)
	}
	w.enqueue(on, accepted, lists.Where(w.variationsOf(accepted, edit.Path), isNew), 0)
	on.isLate = on.isLate || w.isLate(edit)
	w.withoutSiblings(on, accepted, edit.Path)
	for _, twins := range generate.Twins(w.Kind.Schema, accepted.Case.Object.Object, edit.Path) {
		w.enqueueAs("twins of "+edit.Path.Field(), &step{branch: on, from: accepted, edit: twins, cost: twins.Cost + 1})
	}
}

// withoutSiblings takes out each field beside one of the operator's own, since many rules say that one field needs another.
func (w *walker) withoutSiblings(on branch, accepted *Trial, added generate.Path) {
	if on.round > 0 || len(added) < 3 || !w.Kind.Schema.IsOwn(added) {
		return
	}
	for _, edit := range w.variationsOf(accepted, added[:len(added)-1]) {
		if edit.Change == generate.Removes && len(edit.Path) == len(added) && !edit.Path.Within(added) {
			w.enqueueAs(edit.Key()+" beside "+added.Field(), &step{branch: on, from: accepted, edit: edit, cost: edit.Cost + 2})
		}
	}
}

// hear takes words from a denial that an edit caused, and tries them for its field.
func (w *walker) hear(on branch, trial *Trial) {
	if trial.Verdict != cases.Denied || !trial.Parent.Accepted() || trial.Undecodable() {
		return
	}
	cause := trial.Edit.Path.Field() + trial.Cause()
	if w.heard[cause] || trial.DependsOnCluster() {
		return
	}
	w.heard[cause] = true
	w.words.Hear(trial.Edit.Path, trial.Message)
	isQuote := func(edit generate.Edit) bool { return edit.Change == generate.Quotes }
	w.enqueue(on, trial.Parent, lists.Where(w.variationsOf(trial.Parent, trial.Edit.Path), isQuote), -1)
}

// trim keeps an answer's object only if it differs from the request in a new way, so that memory does not grow with the budget.
func (w *walker) trim(trial *Trial, changed []string) {
	if trial.Object == nil {
		return
	}
	mutation := strings.Join(changed, " ")
	if w.mutations[mutation] || len(w.mutations) == maxAnswers {
		trial.Object = nil
		return
	}
	w.mutations[mutation] = true
}

// changedFields lists those in which the answer differs from the request.
func (t *Trial) changedFields() []string {
	if t.Object == nil {
		return nil
	}
	return lists.Map(generate.Changes(t.Case.Object.Object, t.Object), func(change generate.Difference) string { return change.Path.Field() })
}

func (t *Trial) root() *Trial {
	if t.Parent == nil {
		return t
	}
	return t.Parent.root()
}

// edits lists those that lead to it from a valid object.
func (t *Trial) edits() []generate.Edit {
	if t.Parent == nil {
		return nil
	}
	return append(t.Parent.edits(), t.Edit)
}

// firstRejected returns the first of the rejected objects that led to it without a break, or else itself.
func (t *Trial) firstRejected() *Trial {
	if t.Parent.Accepted() {
		return t
	}
	return t.Parent.firstRejected()
}
