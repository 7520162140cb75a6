package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/hookproof/hookproof/internal/host/artifact"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/report/gate"
	"github.com/hookproof/hookproof/internal/report/render"
	"github.com/hookproof/hookproof/pkg/report"
)

// mostParts is where a further cluster's start costs more than it saves.
const mostParts = 4

// maySplit reports whether the plan is a whole `full` on clusters that are thrown away.
func (p *Plan) maySplit() bool {
	o := p.options
	isWhole := o.Profile == checks.Full && p.Scenario.Webhooks && o.Shard == "" && len(o.Only) == 0
	return isWhole && o.Kubeconfig == "" && !o.Keep && o.Errand == "" && len(o.Own) == 0 && o.BeforeInstall == nil
}

// split returns the plans of so many shards, which write into this one's folder and no report.
func (p *Plan) split(ctx context.Context, count int) (parts []*Plan, err error) {
	for index := 1; index <= count; index++ {
		options := p.options
		options.Shard = fmt.Sprintf("%d/%d", index, count)
		part, err := NewPlan(ctx, p.Scenario, options)
		if err != nil {
			return nil, err
		}
		part.Cell, part.isPart, part.builder, part.source = p.Cell, true, p.builder, p.source.Until(part.source)
		parts = append(parts, part)
	}
	return parts, nil
}

// sideBySide is a run whose shards each have a cluster.
type sideBySide struct {
	// setUpShown is closed once the first shard has printed its set-up, and mutex keeps the lines of two checks apart.
	setUpShown chan struct{}
	mutex      sync.Mutex
	terminal   *render.Terminal
	parts      []*Plan
	// reports have each shard's results so far.
	reports []*report.Report
	results []Result
}

// executeSplit is Execute on so many clusters. It prints and writes what one cluster would.
func (p *Plan) executeSplit(ctx context.Context, out io.Writer, count int) Result {
	output, whole := p.newOutput(out), p.newReport()
	output.terminal.Begin(whole, redact.Text(fmt.Sprintf("%s, in %d shards side by side", p.target.Labels(p.needs()).Where, count)))
	parts, err := p.split(ctx, count)
	if err := cmp.Or(err, output.writeFirst(whole)); err != nil {
		return Result{Report: whole, Refused: errors.As(err, &artifact.Foreign{}), Interrupted: ctx.Err() != nil, Err: output.writeLast(whole, err)}
	}
	s := &sideBySide{setUpShown: make(chan struct{}), terminal: output.terminal, parts: parts, results: make([]Result, count)}
	for range parts {
		s.reports = append(s.reports, &report.Report{})
	}
	var shards sync.WaitGroup
	for i := range parts {
		shards.Go(func() { s.execute(ctx, i, out) })
	}
	shards.Wait()

	result := joinResults(s.results)
	result.Report.Started = whole.Started
	result.Err = output.writeLast(result.Report, result.Err)
	return result
}

func (s *sideBySide) execute(ctx context.Context, index int, out io.Writer) {
	if index > 0 {
		out = io.Discard
	}
	run := s.parts[index].Start(ctx, out)
	run.output.terminal = render.NewTerminal(io.Discard)
	if index == 0 {
		close(s.setUpShown)
	}
	s.results[index] = run.complete(func(c *check.Check, result report.Check) { s.show(index, c, result) })
}

// show prints a check once each shard that has it has judged it.
func (s *sideBySide) show(index int, c *check.Check, result report.Check) {
	<-s.setUpShown
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.reports[index].Checks = append(s.reports[index].Checks, result)
	isIt := func(other report.Check) bool { return other.ID == c.ID }
	for i, part := range s.parts {
		if part.Selects(c) && !slices.ContainsFunc(s.reports[i].Checks, isIt) {
			return
		}
	}
	joined := gate.Join(s.reports).Checks
	if worst := joined[slices.IndexFunc(joined, isIt)]; worst.Message != endedFirst {
		s.terminal.CheckEnded(worst)
	}
}

// joinResults tells an error that all shards have met once.
func joinResults(results []Result) (joined Result) {
	var reports []*report.Report
	for _, result := range results {
		reports = append(reports, result.Report)
		joined.Interrupted, joined.Refused = joined.Interrupted || result.Interrupted, joined.Refused || result.Refused
		joined.Unsettled = cmp.Or(joined.Unsettled, result.Unsettled)
		if result.Err != nil && (joined.Err == nil || !strings.Contains(joined.Err.Error(), result.Err.Error())) {
			joined.Err = errors.Join(joined.Err, result.Err)
		}
	}
	joined.Report = gate.Join(reports)
	return joined
}
