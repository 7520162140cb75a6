package fuzz

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/pkg/report"
)

// The checks that judge generated objects.
const (
	manageable  = "objects-manageable"
	survives    = "survives-variations"
	idempotent  = "mutation-idempotent"
	keepsFields = "mutation-keeps-fields"
	roundTrips  = "conversion-round-trips"
)

// maxWaiting is how many suspects are judged without waiting for the next round.
const maxWaiting = 256

// host is the run that a search is part of.
type host interface {
	Executor(check.Restorer) *check.Executor
	Diagnose(id string) (latestPanic string)
	Keep(id, comment string, list []*cases.Case) string
}

// judge has the API server confirm the suspects, and then runs the checks on them. It decides nothing itself.
type judge struct {
	operator *reviver
	host     host
	// tell is given each finding once, with the path of its cases.
	tell func(result report.Check, file string)

	waiting []suspect
	// since is when the pods were last known not to have crashed.
	since time.Time
	told  signs

	findings int
	// failure is the first error of a check, which leaves a suspect unjudged.
	failure error
}

type suspect struct {
	specimen    *explore.Specimen
	trial       *explore.Trial
	isConfirmed bool
}

func newJudge(operator check.Restorer, host host, tell func(report.Check, string)) *judge {
	return &judge{operator: &reviver{Restorer: operator}, host: host, tell: tell, told: signs{}}
}

// variations runs the checks as `run` does.
func (j *judge) variations(ctx context.Context) error {
	if err := j.run(ctx, nil, manageable, survives, idempotent, keepsFields, roundTrips); err != nil {
		return err
	}
	survey := j.operator.Explorer().Explored()
	return j.endRound(ctx, survey != nil && survey.CutShort)
}

// Suspect takes a trial for the next round.
func (j *judge) Suspect(specimen *explore.Specimen, trial *explore.Trial, isConfirmed bool) {
	own := *trial
	own.Parent = cmp.Or(own.Parent, specimen.Valid[0])
	j.waiting = append(j.waiting, suspect{specimen, &own, isConfirmed})
}

// Excuse keeps the checks from blaming the operator for a crash until now, unless an object repeats it.
func (j *judge) Excuse() { j.since = time.Now().Add(2 * time.Second) } // an end is stamped in whole seconds

// JudgeUrgent holds a round if a handler broke, so that Ctrl-C loses no such finding, and the log still shows it.
func (j *judge) JudgeUrgent(ctx context.Context) error {
	isUrgent := func(s suspect) bool { return s.trial.Broke() }
	if len(j.waiting) < maxWaiting && !slices.ContainsFunc(j.waiting, isUrgent) && !j.operator.wasDown {
		return nil
	}
	return j.round(ctx, false)
}

// round judges those that wait. The last one also looks for a crash that no object repeats.
func (j *judge) round(ctx context.Context, isLast bool) error {
	waiting := j.waiting
	j.waiting = nil
	survey := &explore.Survey{Began: j.since}
	wanted := map[string]bool{survives: isLast || j.operator.wasDown}
	copies := map[*explore.Specimen]*explore.Specimen{}
	for _, specimen := range j.operator.Explorer().Explored().Specimens {
		isSibling := func(s suspect) bool { return s.specimen.Kind.GroupKind() == specimen.Kind.GroupKind() }
		if len(specimen.Valid) > 0 && slices.ContainsFunc(waiting, isSibling) {
			copies[specimen] = &explore.Specimen{Target: specimen.Target, Valid: specimen.Valid[:1], FromCases: specimen.FromCases}
			survey.Specimens = append(survey.Specimens, copies[specimen])
		}
	}
	for _, s := range waiting {
		if err := j.confirm(ctx, s); err != nil {
			return err
		}
		survey.CutShort = survey.CutShort || s.trial.Halted
		copies[s.specimen].Take(s.trial)
		switch {
		case s.trial.Case.Deletes && !s.trial.Accepted():
			if err := j.deletion(ctx, s); err != nil {
				return err
			}
		case s.trial.Broke(), s.trial.Verdict == cases.Refused:
			wanted[survives] = true
		case s.trial.Accepted():
			wanted[idempotent], wanted[keepsFields] = true, true
			wanted[roundTrips] = wanted[roundTrips] || len(s.trial.Altered) > 0 && !s.specimen.Kind.Storage
		}
	}
	ids := slices.DeleteFunc([]string{survives, idempotent, keepsFields, roundTrips}, func(id string) bool { return !wanted[id] })
	if err := j.run(ctx, survey, ids...); err != nil || !wanted[survives] && !survey.CutShort {
		return err
	}
	return j.endRound(ctx, !isLast && (survey.CutShort || j.operator.wasDown))
}

func (j *judge) confirm(ctx context.Context, s suspect) error {
	if s.isConfirmed {
		return nil
	}
	sender := &explore.Sender{Cluster: j.operator}
	return sender.Send(ctx, s.specimen.Valid[0].Case, []*explore.Trial{s.trial})
}

// deletion has the check on deletions take the suspect's base for its valid object.
func (j *judge) deletion(ctx context.Context, s suspect) error {
	base := &explore.Trial{Case: s.trial.Case.Base, Outcome: cases.Outcome{Verdict: cases.Accepted}}
	specimen := &explore.Specimen{Target: s.specimen.Target, Valid: []*explore.Trial{base}}
	return j.run(ctx, &explore.Survey{Specimens: []*explore.Specimen{specimen}}, manageable)
}

// endRound replaces the pods after a crash, since a kubelet waits longer before each restart.
func (j *judge) endRound(ctx context.Context, hasCrashed bool) (err error) {
	if hasCrashed {
		err = j.operator.restart(ctx)
	}
	j.since, j.operator.wasDown = time.Now(), false
	return err
}

// run runs some checks on a survey, or with nil on the operator's own.
func (j *judge) run(ctx context.Context, survey *explore.Survey, ids ...string) error {
	var operator check.Restorer = j.operator
	if survey != nil {
		operator = knowing{j.operator, j.operator.Explorer().Knowing(survey)}
	}
	for _, id := range ids {
		c, err := checks.Find(id)
		if err != nil {
			return err
		}
		if err := j.execute(ctx, operator, c); err != nil {
			return err
		}
	}
	return nil
}

// execute reports what a check has found, even if Ctrl-C has ended it.
func (j *judge) execute(ctx context.Context, operator check.Restorer, c *check.Check) error {
	var found []finding
	executor := j.host.Executor(operator)
	executor.Keep = func(_, comment string, list []*cases.Case) string {
		found = append(found, finding{comment, list})
		return ""
	}
	result := executor.Execute(ctx, c)
	switch {
	case result.Status == report.Error:
		j.failure = cmp.Or(j.failure, fmt.Errorf("%s could not judge: %s", c.ID, result.Message))
		return nil // with the platform down, what it has kept says nothing of the operator
	case len(found) == 0 && (result.Status == report.Fail || result.Status == report.Warn):
		found = []finding{{message: result.Message}}
	}
	for _, one := range found {
		j.report(ctx, c.ID, one, result.Status == report.Waived)
	}
	return context.Cause(ctx)
}

// knowing is an operator whose explorer has only a round's suspects.
type knowing struct {
	check.Restorer
	explorer *explore.Explorer
}

func (k knowing) Explorer() *explore.Explorer { return k.explorer }
