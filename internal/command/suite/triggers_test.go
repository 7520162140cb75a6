package suite

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/testing/testcluster"
	"github.com/hookproof/hookproof/pkg/report"
)

func TestATriggerIsFound(t *testing.T) {
	t.Parallel()
	atStart := func(_ *corev1.Secret, isStarting bool) bool { return isStarting }
	whenMissing := func(secret *corev1.Secret, _ bool) bool { return secret.Name == "" }
	for name, test := range map[string]struct {
		operator   testcluster.Operator
		status     report.Status
		says, line string
	}{
		"by age":          {testcluster.Operator{}, report.Pass, "with a new CA", ""},
		"at start-up":     {testcluster.Operator{Renews: atStart}, report.Pass, "only at start-up", "renew: {secret: age, restart: true}"},
		"when it is lost": {testcluster.Operator{Renews: whenMissing}, report.Pass, "not seen to renew a certificate that nears its end", "renew: {secret: delete}"},
		// A restart would make this one pass, so none may be tried.
		"but never reloaded": {testcluster.Operator{NeverReloads: true}, report.Fail, "Reload the pair", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setUp{operator: test.operator, more: quick, options: only("rotation-converges")}.run(t)
			f.says("rotation-converges", test.status, test.says)
			index := slices.IndexFunc(f.Report.Notes, func(note string) bool { return strings.Contains(note, "renew:") })
			if (index >= 0) != (test.line != "") || index >= 0 && !strings.HasSuffix(f.Report.Notes[index], test.line) {
				t.Errorf("the notes: %q", f.Report.Notes)
			}
		})
	}
}

// once is an operator that makes its first certificate, and no other.
func once() testcluster.Operator {
	made := false
	return testcluster.Operator{Renews: func(*corev1.Secret, bool) bool {
		defer func() { made = true }()
		return !made
	}}
}

func TestAnOperatorThatNeverRenewsFailsAndIsLeftWorking(t *testing.T) {
	t.Parallel()
	f := setUp{operator: once(), more: quick, options: only("rotation-converges", "unready-without-trust")}.run(t)
	f.says("rotation-converges", report.Fail, "by deleting the Secret and a restart")
	f.says("unready-without-trust", report.Pass, "")
}

func TestANamedTriggerThatWedgesIsUndoneAndNotBlamed(t *testing.T) {
	t.Parallel()
	f := setUp{
		operator: once(), owner: "{owner: operator, renew: {secret: delete, restart: true}}",
		more: quick, options: only("rotation-converges", "unready-without-trust"),
	}.run(t)
	f.says("rotation-converges", report.NotRun, "it was put back")
	f.says("unready-without-trust", report.Pass, "")
}

func TestUnverifiedCases(t *testing.T) {
	t.Parallel()
	const denied = "\n---\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: outdated}, spec: {size: 11}}"
	f := setUp{moreCases: denied, more: quick + "\nunverifiedCases: true", options: only("accepts-valid", "rejects-invalid")}.run(t)
	f.exits(ExitPassed)
	if got := f.says("accepts-valid", report.Pass, "1 unverified case was left out"); !strings.Contains(strings.Join(got.Evidence, ""), "Widget/outdated") {
		t.Errorf("the evidence: %q", got.Evidence)
	}
	setUp{moreCases: denied, more: quick, options: only("accepts-valid")}.run(t).says("accepts-valid", report.Fail, "Widget/outdated")
}

func TestATriggerThatHasWorkedOnceIsNoExcuse(t *testing.T) {
	t.Parallel()
	made := 0
	twice := testcluster.Operator{Renews: func(*corev1.Secret, bool) bool {
		made++
		return made <= 2
	}}
	f := setUp{operator: twice, owner: "{owner: operator, renew: {secret: delete}}", more: quick, options: only("rotation-converges")}.run(t)
	f.says("rotation-converges", report.Fail, "renewal 2")
}

func TestATimerThatFiredOnceByChanceIsNoFailure(t *testing.T) {
	t.Parallel()
	ticks := 0
	slow := testcluster.Operator{Renews: func(_ *corev1.Secret, isStarting bool) bool {
		if !isStarting {
			ticks++
		}
		return isStarting || ticks == 1
	}}
	f := setUp{operator: slow, more: quick, options: only("rotation-converges")}.run(t)
	f.says("rotation-converges", report.Pass, "ageing the certificate and a restart")
}
