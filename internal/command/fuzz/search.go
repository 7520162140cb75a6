package fuzz

import (
	"context"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/explore/corpus"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/cover"
)

const (
	batchSize = 64
	// compareEvery is how often a batch also goes through the API server, to measure both ways.
	compareEvery = 50
)

// referee is given the trials that might be findings.
type referee interface {
	// Suspect takes a trial. isConfirmed says that its answer is the API server's already.
	Suspect(specimen *explore.Specimen, trial *explore.Trial, isConfirmed bool)
	// JudgeUrgent judges now, if any of them broke a handler.
	JudgeUrgent(context.Context) error
	// Excuse says that a crash until now may be the search's own doing.
	Excuse()
}

// search sends batch after batch, and keeps the objects that lead somewhere new.
type search struct {
	// line is the quickest way to the handlers. cluster is the API server.
	line, cluster cases.Admitter
	tracer        *tracer
	novelty       *novelty
	referee       referee
	pools         []*pool
	corpus        *corpus.Corpus

	batches int
	tally   Tally
}

// origin says where a batch is from.
type origin int

const (
	fromCorpus origin = iota
	// fromRun is for the user's cases and the variations, which are small already.
	fromRun
	fromSearch
)

// begin sends what is known already. The corpus comes first, so that only what it lacks is added to it.
func (s *search) begin(ctx context.Context, survey *explore.Survey, own []*cases.Case) error {
	known := map[*pool][]*explore.Trial{}
	for _, p := range s.pools {
		for _, trial := range slices.Concat(p.Valid, p.Variations) {
			s.novelty.suspicions.add(suspicionsOf(trial)...) // the checks have just seen it
			if !isRepeatable(trial) {
				p.avoid(trial)
			} else if trial.Verdict != cases.Refused {
				known[p] = append(known[p], &explore.Trial{Case: trial.Case, Parent: trial.Parent, Edit: trial.Edit})
			}
		}
		known[p] = append(known[p], p.adoptAll(own)...)
	}
	for _, specimen := range survey.Specimens {
		specimen.Variations, specimen.Attempts = nil, nil
	}
	for _, p := range s.pools {
		if err := s.resume(ctx, p); err != nil {
			return err
		}
	}
	for _, p := range s.pools {
		if err := s.tryAll(ctx, p, known[p], fromRun); err != nil {
			return err
		}
	}
	return nil
}

func (p *pool) adoptAll(list []*cases.Case) (trials []*explore.Trial) {
	for _, c := range list {
		if trial := p.Adopt(c); trial != nil && (c.Base == nil || p.updates && !c.Deletes || p.deletes && c.Deletes) {
			trials = append(trials, trial)
		}
	}
	return trials
}

// resume sends the entries of the corpus that are of a pool's kind, and records their answers.
func (s *search) resume(ctx context.Context, p *pool) error {
	var entries []*corpus.Entry
	var trials []*explore.Trial
	for _, entry := range s.corpus.Entries {
		for _, trial := range p.adoptAll([]*cases.Case{entry.Case()}) {
			entries, trials = append(entries, entry), append(trials, trial)
		}
	}
	if err := s.tryAll(ctx, p, trials, fromCorpus); err != nil {
		return err
	}
	isFirstOfKind := p == s.pools[slices.IndexFunc(s.pools, func(other *pool) bool { return other.Kind == p.Kind })]
	for i, trial := range trials {
		if isFirstOfKind && trial.Verdict != "" {
			entries[i].Answered(trial.Outcome)
		}
	}
	return nil
}

func (s *search) tryAll(ctx context.Context, p *pool, trials []*explore.Trial, from origin) error {
	for batch := range slices.Chunk(trials, batchSize) {
		if err := s.try(ctx, p, batch, from); err != nil {
			return err
		}
	}
	return nil
}

// step sends one batch of new objects. Half of the batches go round the pools, and half to where most has been found.
func (s *search) step(ctx context.Context) error {
	p := s.pools[s.batches/2%len(s.pools)]
	if rival := s.pools[p.random.IntN(len(s.pools))]; s.batches%2 == 1 && len(rival.finds.seeds) > len(p.finds.seeds) {
		p = rival
	}
	s.batches++
	compares := s.batches%compareEvery == compareEvery/10
	batch := p.batch(compares)
	s.tally.Objects += len(batch)
	if err := s.try(ctx, p, batch, fromSearch); err != nil || !compares {
		return err
	}
	return s.compare(ctx, batch)
}

// compare times the objects of a batch that a handler has answered, by the line and through the API server.
func (s *search) compare(ctx context.Context, batch []*explore.Trial) error {
	answered := lists.Where(batch, func(trial *explore.Trial) bool {
		return trial.Direct && (trial.Accepted() || trial.Verdict == cases.Denied)
	})
	requests := cases.DryRuns(explore.CasesOf(answered)...)
	if len(requests) == 0 {
		return nil
	}
	began := time.Now()
	if _, err := s.line.Admit(ctx, requests...); err != nil {
		return err
	}
	between := time.Now()
	if _, err := s.cluster.Admit(ctx, requests...); err != nil {
		return err
	}
	s.tally.Compared += len(requests)
	s.tally.LineSeconds += between.Sub(began).Seconds()
	s.tally.APIServerSeconds += time.Since(between).Seconds()
	return nil
}

func (s *search) try(ctx context.Context, p *pool, batch []*explore.Trial, from origin) error {
	if err := s.send(ctx, p, batch); err != nil {
		return err
	}
	credits, err := s.tracer.trace(ctx, s.line, batch)
	if err != nil {
		return err
	}
	for _, trial := range batch {
		if err := s.learn(ctx, p, trial, credits[trial], from); err != nil {
			return err
		}
	}
	return s.referee.JudgeUrgent(ctx)
}

// send fills in the outcomes. If a handler has gone down or hangs, the API server shows which object did it.
func (s *search) send(ctx context.Context, p *pool, batch []*explore.Trial) error {
	if err := explore.Send(ctx, s.line, batch); err != nil {
		return err
	}
	failed := slices.DeleteFunc(slices.Clone(batch), func(trial *explore.Trial) bool { return trial.Verdict != cases.CallFailed })
	if len(failed) == 0 {
		return nil
	}
	control := &explore.Trial{Case: p.Valid[0].Case}
	if err := explore.Send(ctx, s.line, []*explore.Trial{control}); err != nil {
		return err
	}
	if control.Verdict != cases.CallFailed {
		failed = slices.DeleteFunc(failed, isAnswer)
	}
	if len(failed) == 0 {
		return nil
	}
	if _, err := explore.SendPatiently(ctx, s.cluster, control.Case); err != nil {
		return err
	}
	// The API server might never have sent such an object.
	if slices.ContainsFunc(failed, func(trial *explore.Trial) bool { return trial.Unvalidated }) {
		defer s.referee.Excuse()
	}
	// One at a time, so that only the culprit fails.
	sender := &explore.Sender{Cluster: s.cluster}
	for _, trial := range failed {
		trial.Outcome = cases.Outcome{}
		if sender.GaveUp {
			continue
		}
		if err := sender.Send(ctx, control.Case, []*explore.Trial{trial}); err != nil {
			return err
		}
	}
	return nil
}

// isAnswer reports whether a failed call is the word of a handler that still runs, such as a failed conversion.
func isAnswer(trial *explore.Trial) bool {
	return trial.Definite() || trial.Failure() == cases.UnknownFailure
}

// learn keeps a trial where it may be of use. code is what it was the first to reach.
func (s *search) learn(ctx context.Context, p *pool, trial *explore.Trial, code cover.Set, from origin) error {
	if trial.Verdict == "" {
		return nil
	}
	if !isRepeatable(trial) {
		p.avoid(trial)
		s.referee.Suspect(p.Specimen, trial, true)
		return nil
	}
	answers := s.novelty.newAnswers(trial, s.tracer.counters == nil)
	isFind := len(code)+len(answers) > 0
	isSuspect := s.novelty.isNewSuspect(trial) || len(code) > 0 && (trial.Broke() || from == fromSearch && trial.Case.Base == nil && trial.Accepted())
	switch {
	case from == fromCorpus:
		p.put(&p.finds, trial)
	case s.novelty.isNewStep(trial):
		p.put(&p.steps, trial)
	case p.random.IntN(8) == 0:
		p.put(&p.recent, trial)
	}
	if isFind && from == fromSearch || isSuspect && trial.Case.Deletes {
		small, err := s.shrink(ctx, p, trial, code, answers)
		if err != nil {
			return err
		}
		// The check on deletions shrinks nothing.
		if isSuspect && trial.Case.Deletes {
			trial = small
		}
		s.keep(p, small)
	} else if isFind && from == fromRun {
		s.keep(p, trial)
	}
	if isSuspect {
		s.referee.Suspect(p.Specimen, trial, false)
	}
	return nil
}

func (s *search) keep(p *pool, trial *explore.Trial) {
	p.put(&p.finds, trial)
	s.corpus.Add(trial.Case, trial.Outcome)
}
