package explore

import (
	"slices"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
)

const (
	// maxRepairs bounds the attempts to get one edit accepted, and maxLateRepairs those for a late one.
	maxRepairs     = 24
	maxLateRepairs = 4
	// repairsPerComplaint are tried for a further complaint before those for the earlier ones go on.
	repairsPerComplaint = 8
)

// mending looks for an accepted object that has what a rejected edit set. It makes one attempt at a time.
type mending struct {
	branch
	rejected *Trial
	// waiting are the attempts to come, and heard the complaints so far.
	waiting     []attempt
	heard       map[string]bool
	made, limit int
}

type attempt struct {
	from *Trial
	edit generate.Edit
}

// mend begins a mending, if the edit is one that a user would mean and has itself caused the rejection.
func (w *walker) mend(on branch, rejected *Trial) {
	change := rejected.Edit.Change
	if change != generate.Adds && change != generate.Chooses && change != generate.Tags {
		return
	}
	if !rejected.Parent.Accepted() && rejected.Cause() == rejected.Parent.Cause() {
		w.giveUp(on, rejected)
		return
	}
	m := &mending{branch: on, rejected: rejected, heard: map[string]bool{rejected.Cause(): true}, limit: maxRepairs}
	if on.isLate || !rejected.Parent.Accepted() {
		m.limit = maxLateRepairs
	}
	m.waiting = w.attemptsFrom(m, rejected)
	w.attempt(m)
}

func (w *walker) attemptsFrom(m *mending, from *Trial) (attempts []attempt) {
	goal := m.rejected.Edit
	words := w.words
	if from.Verdict != cases.Denied {
		words = nil // the API server does not speak of the operator's keys
	}
	for _, edit := range generate.MakeRoom(w.Kind.Schema, from.Case.Object.Object, goal.Path, from.Message, words) {
		undoesChoice := goal.Change == generate.Chooses && goal.Path.Within(edit.Path)
		if !undoesChoice && len(attempts) < m.limit-m.made {
			attempts = append(attempts, attempt{from, edit})
		}
	}
	return attempts
}

// attempt queues the next. The later ones cost more, so that a small budget is not spent on them.
func (w *walker) attempt(m *mending) {
	if len(m.waiting) == 0 || m.made == m.limit {
		w.giveUp(m.branch, m.rejected)
		return
	}
	next := m.waiting[0]
	w.push(&step{branch: m.branch, from: next.from, edit: next.edit, mending: m, cost: m.rejected.Edit.Cost + m.made/maxLateRepairs})
	m.waiting = m.waiting[1:]
	m.made++
}

func (w *walker) goOnMending(m *mending, trial *Trial, changed []string) {
	if trial.Accepted() {
		w.goOn(m.branch, trial, trial.firstRejected().Edit, changed)
		return
	}
	if cause := trial.Cause(); !m.heard[cause] && !trial.Broke() {
		m.heard[cause] = true
		further := w.attemptsFrom(m, trial)
		soon := 0
		if w.progress(trial, trial.Parent) > 0 {
			soon = min(len(further), repairsPerComplaint)
		}
		m.waiting = slices.Concat(further[:soon], m.waiting, further[soon:])
	}
	w.attempt(m)
}

// giveUp goes on below a field that was not accepted, since a handler may still look there.
func (w *walker) giveUp(on branch, rejected *Trial) {
	if rejected.Edit.Change == generate.Chooses && rejected.Verdict == cases.Denied && rejected.root() == w.Valid[0] {
		w.pairs.add(&feature{Trial: rejected, edit: rejected.Edit, branch: on})
	}
	if rejected.Edit.Change != generate.Adds {
		return
	}
	// What the schema refuses mostly stays refused, so that comes later still.
	penalty := 1
	if rejected.Verdict != cases.Denied {
		penalty = 2
	}
	w.enqueue(on, rejected, w.variationsOf(rejected, rejected.Edit.Path), penalty)
}
