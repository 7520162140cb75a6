package explore

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
)

// way answers by an object's name, and accepts any other as it is.
type way struct {
	isLine, isBuiltIn bool
	answers           map[string]cases.Outcome
	err               error
	names             []string
}

func (w *way) Admit(_ context.Context, requests ...cases.Request) (answers []cases.Answer, _ error) {
	for _, request := range requests {
		w.names = append(w.names, request.Case.Name())
		outcome, isSpecial := w.answers[request.Case.Name()]
		if !isSpecial {
			outcome = cases.Outcome{Verdict: cases.Accepted, Object: request.Case.Object.Object}
		}
		outcome.Direct, outcome.Unvalidated = w.isLine, w.isBuiltIn
		answers = append(answers, cases.Answer{Outcome: outcome})
	}
	return answers, w.err
}

func named(name string) *cases.Case {
	return &cases.Case{Object: &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Widget", "metadata": map[string]any{"name": name}, "spec": map[string]any{"note": "x"},
	}}}
}

// between returns an explorer that has found the valid object "control".
func between(line, server *way) (*Explorer, *Trial) {
	control := named("control")
	valid := &Trial{Case: control, Outcome: cases.Outcome{Verdict: cases.Accepted, Object: control.Object.Object}}
	specimen := &Specimen{Target: Target{Kind: &Kind{GroupVersionKind: control.Object.GroupVersionKind()}}, Valid: []*Trial{valid}}
	line.isLine = true
	open := func(context.Context, []*Specimen) (cases.Admitter, error) { return line, nil }
	return &Explorer{Cluster: server, Line: open, specimens: []*Specimen{specimen}, searched: true}, valid
}

func sendNamed(t *testing.T, sender *Sender, valid *Trial, change generate.Change, names string) (trials []*Trial) {
	t.Helper()
	for name := range strings.FieldsSeq(names) {
		trials = append(trials, &Trial{Case: named(name), Parent: valid, Edit: generate.Edit{Change: change, Path: generate.Path{"spec", name[:1]}}})
	}
	if err := sender.Send(t.Context(), valid.Case, trials); err != nil {
		t.Fatal(err)
	}
	return trials
}

var (
	denied   = cases.Outcome{Verdict: cases.Denied, Webhook: "w", Message: "too large"}
	panicked = cases.Outcome{Verdict: cases.Panicked, Webhook: "w", Message: "panic: boom"}
	hungUp   = cases.Outcome{Verdict: cases.CallFailed, Webhook: "w", Message: "EOF"}
	refused  = cases.Outcome{Verdict: cases.Refused, Message: "is invalid"}
	spoiled  = cases.Outcome{Verdict: cases.Refused, Message: "is invalid", Spoiled: true}
	lost     = cases.Outcome{Verdict: cases.Accepted, Object: map[string]any{"spec": map[string]any{}}}
)

func TestEachCauseIsConfirmedOnce(t *testing.T) {
	answers := map[string]cases.Outcome{"d1": denied, "d2": denied, "d3": denied, "p1": panicked, "p2": panicked, "r1": refused, "s1": spoiled, "s2": spoiled, "l1": lost, "l2": lost}
	server := &way{answers: answers}
	e, valid := between(&way{answers: answers}, server)
	sender := e.NewSender(t.Context())
	trials := sendNamed(t, sender, valid, generate.Adds, "a1 d1 d2 p1 p2 r1 s1 s2 l1 l2")
	sendNamed(t, sender, valid, generate.Adds, "d3")
	if got := strings.Join(server.names, " "); got != "d1 p1 s1 l1" || trials[1].Direct || !trials[2].Direct || !e.IsDirect() {
		t.Errorf("got %s", got)
	}
}

func TestTheAPIServersAnswerWinsAndTheNextTrialIsAsked(t *testing.T) {
	server := &way{answers: map[string]cases.Outcome{"p2": panicked, "p3": panicked}}
	e, valid := between(&way{answers: map[string]cases.Outcome{"p1": panicked, "p2": panicked, "p3": panicked}}, server)
	trials := sendNamed(t, e.NewSender(t.Context()), valid, generate.Adds, "p1 p2 p3")
	if got := strings.Join(server.names, " "); got != "p1 p2" || !trials[0].Accepted() || trials[1].Verdict != cases.Panicked {
		t.Errorf("got %s", got)
	}
}

func TestOnlyTheAPIServerAcceptsAnAdditionToABuiltInKind(t *testing.T) {
	server := &way{answers: map[string]cases.Outcome{"a1": refused}}
	e, valid := between(&way{isBuiltIn: true}, server)
	sender := e.NewSender(t.Context())
	trials := sendNamed(t, sender, valid, generate.Adds, "a1 b1")
	sendNamed(t, sender, valid, generate.Strains, "c1")
	if got := strings.Join(server.names, " "); got != "a1 b1" || trials[0].Verdict != cases.Refused {
		t.Errorf("got %s", got)
	}
}

func TestAHangUpIsBlamedOnTheObjectThatRepeatsIt(t *testing.T) {
	line := &way{answers: map[string]cases.Outcome{"bystander": hungUp, "culprit": hungUp}}
	e, valid := between(line, &way{answers: map[string]cases.Outcome{"culprit": hungUp}})
	sender := e.NewSender(t.Context())
	trials := sendNamed(t, sender, valid, generate.Adds, "bystander culprit")
	if !trials[0].Accepted() || !trials[1].HungUp() || trials[1].Direct || e.IsExcused(time.Now().Add(-time.Minute)) {
		t.Errorf("got %s, and %s", trials[0].Outcome, trials[1].Outcome)
	}
	trials = sendNamed(t, sender, valid, generate.Adds, strings.Repeat("a ", detour+1))
	if trials[detour-1].Direct || !trials[detour].Direct {
		t.Error("the line is not left for a while after a hang-up")
	}
}

func TestACrashThatOnlyTheLineCausesIsExcusedAndEndsTheLine(t *testing.T) {
	e, valid := between(&way{isBuiltIn: true, answers: map[string]cases.Outcome{"undefaulted": hungUp}}, &way{})
	before := time.Now()
	trials := sendNamed(t, e.NewSender(t.Context()), valid, generate.Strains, "undefaulted")
	if !trials[0].Accepted() || !e.IsExcused(before) || e.IsExcused(time.Now().Add(time.Second)) || e.IsDirect() || len(e.WhyIndirect()) != 1 {
		t.Errorf("got %s, %q", trials[0].Outcome, e.WhyIndirect())
	}
}

func TestWithNoLineTheAPIServerServesAndTheReasonIsKept(t *testing.T) {
	for reason, line := range map[string]*way{
		"no port-forward":   {err: errors.New("no port-forward")},
		"met a failed":      {answers: map[string]cases.Outcome{"control": hungUp}},
		"came back without": {answers: map[string]cases.Outcome{"control": lost}},
	} {
		e, valid := between(line, &way{})
		trials := sendNamed(t, e.NewSender(t.Context()), valid, generate.Adds, "a")
		if why := strings.Join(e.WhyIndirect(), ""); trials[0].Direct || !trials[0].Accepted() || e.IsDirect() || !strings.Contains(why, reason) {
			t.Errorf("%s: got %q", reason, why)
		}
	}
}

func TestAGuestSendsNoVariation(t *testing.T) {
	line := &way{}
	e, _ := between(line, &way{})
	e.IsGuest = true
	if _, err := e.Explore(t.Context()); !errors.Is(err, ErrNoVariations) || e.Searcher(t.Context()) != e.Cluster || len(line.names) > 0 {
		t.Errorf("got %v", err)
	}
}
