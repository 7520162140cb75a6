package explore

import (
	"cmp"
	"context"
	"slices"
	"time"
)

const (
	// The usual budget grows with the number of kinds.
	leastBudget   = 1200
	budgetPerKind = 200
	// timeEach, for each request of the usual budget, ends the variations of a slow handler, such as one whose own client is throttled.
	timeEach = 50 * time.Millisecond

	// directBudget takes its place on a direct line. Only a very large schema meets it.
	directBudget = 50_000
	// directTime ends the late variations there, of which leastLate are sent however long the others took.
	directTime = 4 * time.Second
	leastLate  = 400
)

// budget says when the variations end.
type budget struct {
	// Up to usual are sent whatever the time, and never more than most.
	usual, most int
	// batch is how many are sent side by side. Small ones learn sooner, and large ones keep a quick line busy.
	batch int
	// late counts the late ones that were sent.
	late int
}

func (e *Explorer) budgetFor(kinds int) budget {
	usual := cmp.Or(e.Settings.Requests, max(leastBudget, budgetPerKind*kinds))
	if e.IsDirect() && e.Settings.Requests == 0 {
		return budget{usual: usual, most: max(usual, directBudget), batch: 4 * batchSize}
	}
	return budget{usual: usual, most: usual, batch: batchSize}
}

// vary always goes on with the target whose next edit is the cheapest. The clock has no say in the
// order, and only decides where the late variations end.
func (e *Explorer) vary(ctx context.Context, specimens []*Specimen) (*Survey, error) {
	sender := e.NewSender(ctx)
	survey := &Survey{Specimens: specimens, Began: time.Now(), Direct: e.IsDirect()}
	walkers, err := e.walkersFor(ctx, specimens)
	if err != nil {
		return nil, err
	}
	budget := e.budgetFor(len(walkers))
	survey.Budget = budget.most
	for !sender.GaveUp && survey.Sent < budget.most {
		walkers = slices.DeleteFunc(walkers, (*walker).isDone)
		if len(walkers) == 0 {
			break
		}
		w := slices.MinFunc(walkers, (*walker).compare)
		isLate := w.queue[0].isLate
		isExtra := isLate && survey.Sent >= budget.usual && budget.late >= leastLate
		elapsed := time.Since(survey.Began)
		if isExtra && elapsed > directTime {
			break
		}
		if elapsed > time.Duration(max(budget.usual, leastBudget))*timeEach {
			survey.OutOfTime = true
			break
		}
		batch, steps := w.next(min(budget.batch, budget.most-survey.Sent))
		if err := sender.Send(ctx, w.Valid[0].Case, batch); err != nil {
			return nil, err
		}
		for i, trial := range batch {
			trial.IsExtra = isExtra
			w.learn(trial, steps[i])
		}
		survey.Sent += len(batch)
		if isLate {
			budget.late += len(batch)
		}
		if isExtra {
			survey.Extra += len(batch)
		}
	}
	survey.Took, survey.CutShort = time.Since(survey.Began), sender.GaveUp
	return survey, nil
}

func (e *Explorer) walkersFor(ctx context.Context, specimens []*Specimen) (walkers []*walker, err error) {
	e.Words = e.Words.Clone()
	for _, specimen := range specimens {
		specimen.Variations = nil
		if len(specimen.Valid) == 0 {
			continue
		}
		// The variations' answers are compared with answers that came the same way.
		answered := specimen.Valid
		if e.IsDirect() {
			answered = TrialsOf(CasesOf(specimen.Valid))
			if err := Send(ctx, e.Searcher(ctx), answered); err != nil {
				return nil, err
			}
		}
		walkers = append(walkers, newWalker(specimen, answered, e.Words, e.Settings.Seed))
	}
	return walkers, nil
}
