package fuzz

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// keeper is a host that holds the cases in memory.
type keeper struct {
	kept        []*cases.Case
	latestPanic string
}

func (*keeper) Executor(operator check.Restorer) *check.Executor {
	return &check.Executor{Operator: operator}
}

func (k *keeper) Diagnose(string) string { return k.latestPanic }

func (k *keeper) Keep(_, _ string, list []*cases.Case) string {
	k.kept = append(k.kept, list...)
	return ""
}

var panicked = cases.Outcome{Verdict: cases.Panicked, Webhook: "any", Message: "panic: nil", Direct: true}

// judged has an operator panic on one colour, which no variation has, and judges the same suspect in two rounds.
func judged(t *testing.T, operator *checktest.Operator, panicsOn, sent admissionv1.OperationType) (*judge, []*cases.Case) {
	t.Helper()
	const rare = "ultramarine"
	operator.Validate = func(review checktest.Review) cases.Outcome {
		if review.Spec()["colour"] == rare && review.Operation == panicsOn {
			return cases.Outcome{Verdict: cases.Panicked, Message: panicked.Message}
		}
		return checktest.DenyLarge(review)
	}
	host := &keeper{}
	j := newJudge(operator, host, func(report.Check, string) {})
	if err := j.variations(t.Context()); err != nil || j.findings > 0 {
		t.Fatalf("the variations gave %d findings, and %v", j.findings, err)
	}
	specimen := operator.Explorer().Explored().Specimens[0]
	valid := specimen.Valid[0]
	edit := generate.Edit{Path: generate.Path{"spec", "colour"}, Change: generate.Strains, Value: rare}
	for _, clutter := range []string{"a", "b"} {
		object := generate.Path{"metadata", "labels", clutter}.With(edit.Apply(valid.Case.Object.Object), "x")
		c := valid.Case.With(object)
		if sent == admissionv1.Update {
			c = valid.Case.Update(object)
		}
		j.Suspect(specimen, &explore.Trial{Case: c, Parent: valid, Edit: edit, Outcome: panicked}, false)
		if err := errors.Join(j.JudgeUrgent(t.Context()), j.failure); err != nil {
			t.Fatal(err)
		}
	}
	return j, host.kept
}

func TestFindingIsConfirmedShrunkAndToldOnce(t *testing.T) {
	for _, operation := range []admissionv1.OperationType{admissionv1.Create, admissionv1.Update} {
		j, kept := judged(t, checktest.New(t), operation, operation)
		if j.findings != 1 || len(kept) != 1 || kept[0].Operation() != operation || len(kept[0].Object.GetLabels()) > 0 {
			t.Errorf("%s: %d findings, with the cases %v", operation, j.findings, kept)
		}
	}
}

func TestWhatOnlyTheLineShowsIsNoFinding(t *testing.T) {
	if j, kept := judged(t, checktest.New(t), admissionv1.Connect, admissionv1.Create); j.findings+len(kept) > 0 {
		t.Errorf("%d findings, with the cases %v", j.findings, kept)
	}
}

func TestWaivedFindingIsKeptAndNotCounted(t *testing.T) {
	operator := checktest.New(t)
	operator.Known.Scenario.Waivers = []scenario.Waiver{{Check: survives, Reason: "known"}}
	if j, kept := judged(t, operator, admissionv1.Create, admissionv1.Create); j.findings != 0 || len(kept) != 1 {
		t.Errorf("%d findings, with the cases %v", j.findings, kept)
	}
}

func TestExitStatus(t *testing.T) {
	lost := errors.New("lost")
	for i, row := range []struct {
		findings  int
		result    suite.Result
		searchErr error
		want      int
	}{
		{0, suite.Result{}, nil, suite.ExitPassed},
		{1, suite.Result{}, nil, suite.ExitFailed},
		{1, suite.Result{Interrupted: true, Err: lost}, lost, suite.ExitFailed},
		{0, suite.Result{Interrupted: true, Err: lost}, lost, suite.ExitIncomplete},
		{0, suite.Result{}, lost, suite.ExitHost},
		{0, suite.Result{}, errNotWorking, suite.ExitFailed},
		{0, suite.Result{}, errNoStart, suite.ExitIncomplete},
	} {
		row.result.Report = &report.Report{}
		s := &session{judge: &judge{findings: row.findings}}
		if got, _ := s.conclude(row.result, row.searchErr); got != row.want {
			t.Errorf("row %d: the status is %d", i, got)
		}
	}
}

func TestPanicsAtOneLineAreOneFinding(t *testing.T) {
	host := &keeper{}
	var remedies []string
	j := newJudge(checktest.New(t), host, func(result report.Check, _ string) { remedies = append(remedies, result.Remedy) })
	for i, place := range []string{"a.go:1", "a.go:1", "a.go:2"} {
		host.latestPanic = place
		shown := checktest.Case("valid", cases.Accepted)
		shown = shown.With(generate.Path{"spec", "field" + strconv.Itoa(i)}.With(shown.Object.Object, "x"))
		j.report(t.Context(), survives, finding{"wanted an answer; found " + panicked.String(), []*cases.Case{shown}}, false)
	}
	if want := []string{"The log has a panic at a.go:1.", "The log has a panic at a.go:2."}; !slices.Equal(remedies, want) || j.findings != 2 {
		t.Errorf("%d findings, with %q", j.findings, remedies)
	}
}
