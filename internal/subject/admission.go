package subject

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookproof/hookproof/internal/await"
	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/assert"
)

const (
	inFlight = 8
	// canaryTries bounds the cost of each look at an operator that gets every case wrong.
	canaryTries = 10
)

// Canaries returns the cases with a verdict that show whether admission works: at most one per kind.
func (s *Subject) Canaries(verdict cases.Verdict) []*cases.Case {
	return slices.DeleteFunc(slices.Clone(s.canaries), func(c *cases.Case) bool { return c.Expect != verdict })
}

func (s *Subject) try(ctx context.Context, c *cases.Case) error {
	outcome, err := s.Admitter.Try(ctx, c.Object)
	if err != nil {
		return err
	}
	return c.JudgeVerdict(outcome)
}

func (s *Subject) admissionWorks(ctx context.Context) error {
	if err := s.PrepareCases(ctx); err != nil {
		return err
	}
	if s.canaries == nil {
		return s.chooseCanaries(ctx)
	}
	for _, canary := range s.canaries {
		if err := s.try(ctx, canary); err != nil {
			return err
		}
	}
	return nil
}

// chooseCanaries takes cases that the operator gets right, so that one wrong rule does not fail
// every check that needs a probe. Each kind must have a valid one, and some kind an invalid one.
func (s *Subject) chooseCanaries(ctx context.Context) error {
	type group struct {
		kind    string
		verdict cases.Verdict
	}
	tries, chosen, failures := map[group]int{}, map[group]bool{}, map[group]error{}
	var canaries []*cases.Case
	answered := true
	for _, c := range s.Cases {
		key := group{c.Object.GroupVersionKind().String(), c.Expect}
		if c.Base != nil || c.Expect == cases.Refused || chosen[key] || tries[key] == canaryTries {
			continue
		}
		tries[key]++
		outcome, err := s.Admitter.Try(ctx, c.Object)
		if err == nil {
			err = c.JudgeVerdict(outcome)
		}
		answered = answered && (outcome.Verdict == cases.Accepted || outcome.Verdict == cases.Denied || outcome.Verdict == cases.Refused)
		if chosen[key] = err == nil; err == nil {
			canaries = append(canaries, c)
			delete(failures, key)
		} else if failures[key] == nil {
			failures[key] = err
		}
	}
	denies := slices.ContainsFunc(canaries, func(c *cases.Case) bool { return c.Expect == cases.Denied })
	for key, err := range failures {
		if key.verdict != cases.Accepted && denies {
			continue
		}
		// Clear answers that stay wrong are not a slow start.
		if !answered || s.misjudgedSince.IsZero() {
			s.misjudgedSince = time.Now()
		} else if time.Since(s.misjudgedSince) > max(s.Timeouts().Repair, s.Timeouts().Converge/4) {
			return await.Final{Err: err}
		}
		return err
	}
	s.canaries = canaries
	return nil
}

// Send returns each case's outcome. The bases of update cases are stored meanwhile, and seen gone afterwards.
func (s *Subject) Send(ctx context.Context, list []*cases.Case) (outcomes []cases.Outcome, err error) {
	outcomes = make([]cases.Outcome, len(list))
	var creates errgroup.Group
	creates.SetLimit(inFlight)
	for i, c := range list {
		if c.Base == nil {
			creates.Go(func() (err error) {
				outcomes[i], err = s.Admitter.Try(ctx, c.Object)
				return err
			})
		}
	}
	if err := creates.Wait(); err != nil {
		return nil, err
	}
	// One at a time, since bases may share a name or exclude each other.
	for i, c := range list {
		if c.Base != nil {
			if outcomes[i], err = s.sendUpdate(ctx, c); err != nil {
				return nil, err
			}
		}
		if key := c.Key(); s.Verdicts[key] == "" {
			s.Verdicts[key] = string(outcomes[i].Verdict)
		}
	}
	return outcomes, nil
}

func (s *Subject) sendUpdate(ctx context.Context, c *cases.Case) (cases.Outcome, error) {
	stored, err := s.Store(ctx, c.Base.Object)
	if err != nil || stored.Verdict != cases.Accepted {
		return cases.Outcome{Verdict: cases.Other, Message: fmt.Sprintf("its base %s could not be stored: found %s", c.Base, stored)}, err
	}
	outcome, err := s.Admitter.TryUpdate(ctx, c.Base.Object, c.Object)
	return outcome, errors.Join(err, s.Remove(ctx, c.Base))
}

// ProveConnection sends the API server to each entry's Service on a new connection, which its kept
// ones could hide the failure of. It returns the entries that no valid case could be sent through.
func (s *Subject) ProveConnection(ctx context.Context, snapshot *probe.Snapshot) (unproven []probe.Entry, err error) {
	var shadows []probe.Shadow
	var sends []func(context.Context) error
	defer func() {
		for _, shadow := range shadows {
			err = errors.Join(err, s.Kube.Delete(ctx, shadow.Ref))
		}
	}()
	for _, entry := range snapshot.Called() {
		valid := s.validCaseFor(ctx, entry)
		if valid == nil {
			unproven = append(unproven, entry)
			continue
		}
		shadow, err := probe.CastShadow(ctx, s.Kube, entry)
		if err != nil {
			return nil, err
		}
		shadows = append(shadows, shadow)
		sends = append(sends, func(ctx context.Context) error {
			outcome, err := s.Admitter.Try(ctx, shadow.Mark(valid.Object))
			if err == nil && outcome.Verdict == cases.CallFailed {
				return assert.Wanted("an answer from "+entry.String()+" on a new connection", "%s", outcome.Message)
			}
			return err
		})
	}
	return unproven, s.Kube.Await(ctx, "the API server to connect anew", s.Timeouts().Converge, func(ctx context.Context) error {
		for _, send := range sends {
			if err := send(ctx); err != nil {
				return err
			}
		}
		if answered, err := probe.Answered(ctx, s.Kube, shadows); err != nil || answered {
			return err
		}
		return errors.New("the API server has counted no answer through the harness's copies of the entries")
	})
}

// validCaseFor goes by all valid cases where no canary could be chosen, as when no call gets through.
func (s *Subject) validCaseFor(ctx context.Context, entry probe.Entry) *cases.Case {
	for _, c := range slices.Concat(s.canaries, s.Cases) {
		if c.Expect != cases.Accepted || c.Base != nil {
			continue
		}
		if ref, err := s.Admitter.Locate(ctx, c.Object); err != nil || entry.Holder.Resource == objects.CRDs || !objects.CallsOnCreate(entry.Rules, ref.Resource) {
			continue
		} else if slices.Contains(s.canaries, c) {
			return c
		}
		// What the schema refuses never reaches a validating webhook.
		if outcome, _ := s.Admitter.Try(ctx, c.Object); outcome.Verdict != cases.Refused { // an error shows when it is sent again
			return c
		}
	}
	return nil
}

// AwaitProven is AwaitHealthy followed by ProveConnection.
func (s *Subject) AwaitProven(ctx context.Context, what string, further ...Condition) (*probe.Snapshot, error) {
	snapshot, err := s.AwaitHealthy(ctx, what, further...)
	if err == nil {
		_, err = s.ProveConnection(ctx, snapshot)
	}
	return snapshot, err
}
