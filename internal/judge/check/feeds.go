package check

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/report"
)

// fed is the outcome of a check or a step that was judged during an earlier check's disturbance.
type fed struct {
	message string
	err     error
	result  *report.Check
}

// Wanted reports whether a later check, or check/step, is part of the run.
func (t *T) Wanted(name string) bool {
	id, _, _ := strings.Cut(name, "/")
	return slices.Contains(t.executor.Planned, id)
}

// IsElsewhere reports whether another shard runs a check.
func (t *T) IsElsewhere(id string) bool { return slices.Contains(t.executor.Elsewhere, id) }

// Fed returns what an earlier check has found for a part of this one, which it fed as check/part. It adds that evidence.
func (t *T) Fed(part string) (message string, isFed bool) {
	earlier, isFed := t.executor.fed[t.check.ID+"/"+part]
	if !isFed || earlier.err != nil {
		return "", false
	}
	t.result.Evidence = append(t.result.Evidence, earlier.result.Evidence...)
	return earlier.message, true
}

// Restore gives a check that concludes a healthy install to start from.
func (t *T) Restore(ctx context.Context) (err error) {
	t.Start, err = t.executor.restore(ctx)
	return err
}

// Clear removes the install, for a check that Replaces and needs a second one.
func (t *T) Clear(ctx context.Context) error { return t.executor.Operator.Purge(ctx) }

// Feed judges a later check now, if it is wanted, so that it need not disturb the operator again. That counts
// only if this check passes, and only where it gave a verdict. Otherwise the later one runs by itself.
func (t *T) Feed(ctx context.Context, name string, judge Body) {
	if !t.Wanted(name) {
		return
	}
	outcome := t.judgeLater(ctx, name, judge)
	if outcome.err == nil || errors.As(outcome.err, new(*assert.Mismatch)) {
		t.feeds[name] = outcome
	}
}

// FeedAnyway is Feed for a judgment that stands whatever becomes of this check. A skip or a NotRun stands too,
// since the same disturbance would give it again. Only after an error does the later check run by itself.
func (t *T) FeedAnyway(ctx context.Context, name string, judge Body) {
	if !t.Wanted(name) {
		return
	}
	outcome := t.judgeLater(ctx, name, judge)
	if classify(outcome.message, outcome.err).Status != report.Error {
		t.executor.keepFeeds(map[string]fed{name: outcome})
	}
}

func (t *T) judgeLater(ctx context.Context, name string, judge Body) fed {
	later := &T{Operator: t.Operator, Start: t.Start, result: &report.Check{}, keep: t.keep, check: t.check, executor: t.executor}
	later.Notef("judged during %s", t.check.ID)
	message, err := judge(ctx, later)
	// By its own turn the evidence would be gone.
	if id, step, _ := strings.Cut(name, "/"); errors.As(err, new(*assert.Mismatch)) && t.executor.OnFailure != nil {
		t.executor.OnFailure(ctx, id, step, later.result)
	}
	return fed{message, err, later.result}
}

func (e *Executor) keepFeeds(feeds map[string]fed) {
	if e.fed == nil {
		e.fed = map[string]fed{}
	}
	maps.Copy(e.fed, feeds)
}
