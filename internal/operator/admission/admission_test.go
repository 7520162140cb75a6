package admission

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/testing/testcluster"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/internal/testing/testsite"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// installed returns the admission of a healthy operator in memory, with a valid and an invalid case.
func installed(t *testing.T, restraint *Restraint, edits ...string) (*Admission, *testcluster.Cluster) {
	t.Helper()
	cluster := testcluster.New(t, testcluster.Operator{})
	site := testsite.Site(t, cluster)
	cluster.Apply(strings.NewReplacer(edits...).Replace(testcluster.Manifests))
	all, err := cases.Load([]string{testfiles.Write(t, map[string]string{"cases.yaml": testcluster.Cases})})
	must(t, err)
	a := New(site, Settings{Scenario: &scenario.Scenario{}, Cases: all, Restraint: restraint, RunsPods: func(string) bool { return false }})
	a.Namespaces.Reset(Home{Namespace: webhooks.Namespace{Name: "widgets"}, Shipped: "widgets"})
	must(t, a.Namespaces.EnsureUsual(t.Context()))
	must(t, a.Prepare(t.Context()))
	_, err = site.Observer.Snapshot(t.Context())
	must(t, err)
	return a, cluster
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCasesAreSentWithNoInstallPathAndLeaveNothingStored(t *testing.T) {
	a, cluster := installed(t, &Restraint{})
	answers, err := a.Admit(t.Context(), cases.DryRuns(a.Cases...)...)
	must(t, err)
	for i, c := range a.Cases {
		if answers[i].Verdict != c.Expect || !answers[i].Selection.Reaches() || a.Verdicts[c.Key()] != string(c.Expect) {
			t.Errorf("%s: got %s", c, answers[i].Outcome)
		}
	}
	if !a.Stored.IsEmpty() || strings.Contains(fmt.Sprint(cluster.Inventory()), "widgets/small") {
		t.Errorf("the base of the update is left: %q", cluster.Inventory())
	}
}

func TestOnlyWhatTheRunStoredIsTouched(t *testing.T) {
	a, cluster := installed(t, &Restraint{})
	cluster.Apply("{apiVersion: example.com/v1, kind: Widget, metadata: {name: small, namespace: hookproof-cases}}")
	if _, err := a.Admit(t.Context(), cases.Request{Verb: cases.Delete, Case: a.Cases[0]}); err == nil {
		t.Error("somebody else's object was deleted")
	}
	must(t, a.Stored.RemoveAll(t.Context()))
	if !strings.Contains(fmt.Sprint(cluster.Inventory()), "widgets/small") {
		t.Errorf("got %q", cluster.Inventory())
	}
}

func TestAHiddenFailureIsBroughtOutOnlyWhenAskedFor(t *testing.T) {
	a, _ := installed(t, &Restraint{}, "Policy: Fail", "Policy: Ignore", "/admit", "/other")
	for unmask, want := range map[bool]cases.Verdict{false: cases.Accepted, true: cases.CallFailed} {
		answers, err := a.Admit(t.Context(), cases.Request{Case: a.Cases[0], Unmask: unmask})
		must(t, err)
		if answers[0].Verdict != want || answers[0].Hidden != unmask {
			t.Errorf("with Unmask %t: got %s", unmask, answers[0].Outcome)
		}
	}
}

func TestTheRestraintLiftsOnlyForTheOperatorsOwnKinds(t *testing.T) {
	for resource, holds := range map[string]bool{"resources: [widgets]": false, "resources: [widgets, gadgets]": true} {
		restraint := NewRestraint(false)
		a, _ := installed(t, restraint, "resources: [widgets]", resource)
		if !restraint.Holds() {
			t.Error("it does not hold before the entries are known")
		}
		must(t, restraint.Review(t.Context(), a.Observer))
		if restraint.Holds() != holds {
			t.Errorf("%s: got %q", resource, restraint.Reason)
		}
	}
}

func TestTheTrafficRecordsEachRequestThatFails(t *testing.T) {
	a, cluster := installed(t, &Restraint{})
	must(t, a.Canaries.Judge(t.Context(), a.Observer.Latest()))
	record := &check.Record{History: webhooks.History{Start: a.Observer.Latest()}}
	traffic := &Traffic{Canaries: a.Canaries}
	must(t, traffic.During(t.Context(), record, func() error { return nil }))
	if err := record.NoRequestFailed(); err != nil || len(record.Traffic.Requests) == 0 {
		t.Errorf("a healthy operator: got %v, of %d requests", err, len(record.Traffic.Requests))
	}
	cluster.Apply(strings.Replace(testcluster.Manifests, "replicas: 1", "replicas: 0", 1))
	must(t, traffic.During(t.Context(), record, func() error { return nil }))
	if err := record.NoRequestFailed(); !strings.Contains(fmt.Sprint(err), "no endpoints") {
		t.Errorf("with no pod: got %v", err)
	}
}

func TestASlowHandlerGetsHalfTheRateThatItManages(t *testing.T) {
	const fiveASecond = paceBurst * 200 * time.Millisecond
	for burst, want := range map[time.Duration]time.Duration{0: requestEvery, time.Second: requestEvery, fiveASecond: 400 * time.Millisecond} {
		if got := paceAfter(burst); got != want {
			t.Errorf("after a burst of %s: got %s, want %s", burst, got, want)
		}
	}
}

func TestFailedCallsCountOnlyIfTheyStandOutFromOtherClients(t *testing.T) {
	for _, test := range []struct {
		rise, idleRise int
		want           bool
	}{{20, 0, true}, {19, 0, false}, {30, 20, true}, {29, 20, false}, {500, 495, false}} {
		if got := isOwnDoing(test.rise, test.idleRise); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}

func TestAnEntryThatFailsOpenIsNamedOnlyForItsOwnWrites(t *testing.T) {
	a, cluster := installed(t, &Restraint{}, "Policy: Fail", "Policy: Ignore")
	entries := a.Observer.Latest().Entries
	series := fmt.Sprintf(`apiserver_admission_webhook_fail_open_count{name=%q,type="validating"}`, entries[0].Name)
	cluster.Count(series, 0, 100)
	if named, err := failedOpenDuring(t.Context(), a.Client, entries, func() error { return nil }); err != nil || len(named) > 0 {
		t.Errorf("for other clients' calls: got %v, %v", named, err)
	}
	cluster.Count(series, 0, 0)
	calls := 0
	named, err := failedOpenDuring(t.Context(), a.Client, entries, func() error {
		calls++
		cluster.Count(series, calls, 0)
		return nil
	})
	if err != nil || len(named) != len(entries) {
		t.Errorf("for its own: got %v, %v", named, err)
	}
}

func TestASubresourceIsNoKindToGenerate(t *testing.T) {
	if kinds, err := servedKinds(t.Context(), testcluster.New(t, testcluster.Operator{}).Client); err != nil || len(kinds) > 0 {
		t.Errorf("got %v, %v", kinds, err)
	}
}
