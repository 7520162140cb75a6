// Package fuzz is `hookproof fuzz`: a search for objects that break a handler. It only searches, and the checks on handlers judge.
package fuzz

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/explore/corpus"
	"github.com/hookproof/hookproof/internal/host/artifact"
	"github.com/hookproof/hookproof/internal/model/cover"
	"github.com/hookproof/hookproof/pkg/report"
)

// Settings are what a call adds to a plan.
type Settings struct {
	Time time.Duration
	// Corpus is a folder, or empty for the default.
	Corpus string
}

// session is one call of the command.
type session struct {
	plan     *suite.Plan
	settings Settings
	corpus   *corpus.Corpus
	printer  *printer
	run      *suite.Run

	// These are nil until the search has come that far.
	judge  *judge
	search *search
	// byRun is the code that ran during the variations of `run`.
	byRun cover.Set
}

// Run installs the operator, searches, and returns the exit status. The plan must have the errand suite.Fuzz.
func Run(ctx context.Context, plan *suite.Plan, settings Settings, out io.Writer) (status int, err error) {
	if !plan.Scenario.Webhooks {
		return suite.ExitUsage, fmt.Errorf("%s: a search needs a scenario with webhooks", plan.Scenario.Position("webhooks"))
	}
	settings.Corpus = cmp.Or(settings.Corpus, plan.Scenario.Generate.Corpus, filepath.Join(plan.SearchDir(), "corpus"))
	s := &session{plan: plan, settings: settings, printer: &printer{out: out}}
	s.corpus, err = corpus.Load(settings.Corpus)
	if err != nil {
		return suite.ExitUsage, err
	}
	if err := removeResults(plan.SearchDir()); err != nil {
		return suite.ExitUsage, err
	}
	result, searchErr := s.onCluster(ctx)
	s.printer.notes(s.run.Search().Redactor(), result.Report.Notes)
	status, err = s.conclude(result, searchErr)
	if s.search != nil {
		s.printer.conclusion(plan.Scenario.Name, s.judge.findings, s.search.tally.Objects, status)
	}
	return status, err
}

func (s *session) onCluster(ctx context.Context) (result suite.Result, err error) {
	s.run = s.plan.Start(ctx, s.printer.out)
	defer func() { result = s.run.Finish() }() // even after a panic
	installed := s.run.Check(s.plan.Checks[0])
	if installed.Status != report.Pass && installed.Status != report.Waived {
		return result, errNotWorking
	}
	if s.run.Operator().Facts().Unsettled != nil {
		return result, errNotWorking
	}
	view := s.run.Search()
	err = errors.Join(s.explore(view.Context()), s.keepResults())
	if err != nil && !errors.Is(err, errNoStart) {
		err = errors.New(view.Redactor().Message(err.Error()))
	}
	return result, err
}

var (
	errNotWorking = errors.New("the operator's admission does not work, so nothing was searched; `hookproof run` names the cause")
	errNoStart    = errors.New("no object was accepted, so the search has nothing to start from; list a valid sample under `cases`")
)

// conclude gives the exit status. A finding stands whatever else went wrong.
func (s *session) conclude(result suite.Result, searchErr error) (int, error) {
	status := result.ExitStatus()
	switch {
	case s.judge != nil && s.judge.findings > 0:
		return suite.ExitFailed, cmp.Or(result.Err, searchErr)
	case status != suite.ExitPassed:
		return status, result.Err
	case errors.Is(searchErr, errNotWorking):
		return suite.ExitFailed, searchErr
	case errors.Is(searchErr, errNoStart):
		return suite.ExitIncomplete, searchErr
	case searchErr != nil:
		return suite.ExitHost, searchErr
	}
	return suite.ExitPassed, nil
}

// explore first does what `run` does with generated objects, so that the two can be compared.
func (s *session) explore(ctx context.Context) error {
	operator, view := s.run.Operator(), s.run.Search()
	explorer := operator.Explorer()
	explorer.Corpus = nil // the search sends it
	twins := &twins{client: operator.Client, observe: operator.Observe}
	defer twins.close()
	trace := newTracer(twins)
	noTwin := view.NoTwin()
	if noTwin == "" {
		noTwin = twins.whyNone(ctx)
	}
	if noTwin != "" {
		trace.counters = nil
	}
	s.printer.steering(noTwin)
	trace.read(ctx)

	s.judge = newJudge(operator, view, func(finding report.Check, file string) {
		view.Redactor().Report(&finding)
		s.printer.finding(finding, file)
	})
	if err := s.judge.variations(ctx); err != nil {
		return err
	}
	s.byRun = trace.read(ctx)
	survey := explorer.Explored()
	if survey == nil || !slices.ContainsFunc(survey.Specimens, func(specimen *explore.Specimen) bool { return len(specimen.Valid) > 0 }) {
		return cmp.Or(s.judge.failure, errNoStart)
	}
	s.printer.variations(survey)

	// A search that goes on from a corpus takes another way than the one that made it.
	random := rand.New(rand.NewPCG(uint64(s.plan.Scenario.Generate.Seed), uint64(len(s.corpus.Entries))))
	s.search = &search{
		line: explorer.Searcher(ctx), cluster: s.judge.operator, tracer: trace, referee: s.judge, corpus: s.corpus, novelty: newNovelty(),
		pools: newPools(survey.Specimens, explorer.Words, random, operator.Facts().CannotStore == ""),
	}
	defer func() { s.printer.notes(view.Redactor(), explorer.WhyIndirect()) }()
	return s.keepSearching(ctx, survey)
}

// keepSearching returns when the time is up.
func (s *session) keepSearching(ctx context.Context, survey *explore.Survey) error {
	const progressEvery = 10 * time.Second
	if err := s.search.begin(ctx, survey, s.run.Operator().Facts().Cases); err != nil {
		return err
	}
	s.printer.start(s.search.tracer, len(s.corpus.Entries))
	began := time.Now()
	defer func() { s.search.tally.Seconds = time.Since(began).Seconds() }()
	shown, sent := began, 0
	for isOver := false; !isOver; {
		if err := s.search.step(ctx); err != nil {
			return err
		}
		isOver = time.Since(began) >= s.settings.Time
		if time.Since(shown) < progressEvery && !isOver {
			continue
		}
		if err := s.judge.round(ctx, isOver); err != nil {
			return err
		}
		if err := s.corpus.Save(s.settings.Corpus, s.run.Search().Redactor()); err != nil {
			return err
		}
		rate := float64(s.search.tally.Objects-sent) / time.Since(shown).Seconds()
		s.printer.progress(time.Since(began), rate, s.search.tracer, len(s.corpus.Entries), s.judge.findings)
		shown, sent = time.Now(), s.search.tally.Objects
	}
	return s.judge.failure
}

// keepResults needs no cluster, and so works after Ctrl-C too.
func (s *session) keepResults() error {
	if s.search == nil {
		return nil
	}
	if err := s.corpus.Save(s.settings.Corpus, s.run.Search().Redactor()); err != nil {
		return err
	}
	trace := s.search.tracer
	// What ran meanwhile counts for `run` only if a review can run it.
	maps.DeleteFunc(s.byRun, func(block cover.Block, _ bool) bool { return !trace.reached[block] })
	code := trace.handlers()
	figures := Figures{Tally: s.search.tally, Findings: s.judge.findings, Corpus: len(s.corpus.Entries)}
	figures.Reached, figures.Statements = code.Statements(trace.reached)
	figures.ReachedByRun, _ = code.Statements(s.byRun)
	s.printer.results(figures, s.settings.Corpus, code.Gaps(trace.reached), filepath.Join(s.plan.SearchDir(), artifact.Profile))
	return writeResults(s.plan.SearchDir(), figures, code, trace.reached, s.byRun)
}
