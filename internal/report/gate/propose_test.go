package gate

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/report"
)

func TestAProposedPolicySignsItsFolderOff(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*evidence)
		want   string
	}{
		"the released reports": {func(*evidence) {}, `apiVersion: hookproof/v1
kind: Policy
scenarios: [helm, olm]
kubernetes: ["1.30", "1.34"]
profile: full
revision: 1
skips:
  - check: user-secret-untouched
    scenarios: [helm, olm]
waivers:
  - check: rotation-no-gap
    scenarios: [helm, olm]
  - check: secret-damage-heals/key
    scenarios: [helm, olm]
  - check: registration-heals/rules
    scenarios: [helm, olm]
`},
		"a skip in one scenario":          {func(e *evidence) { e.check("relocatable").Status = report.Skip }, "check: relocatable\n    scenarios: [olm]\n"},
		"a version that one scenario has": {func(e *evidence) { delete(e.reports, "olm-1.30") }, `kubernetes: ["1.34"]`},
		"one run of core":                 {func(e *evidence) { e.reports["olm-1.30"].Profile = "core" }, "profile: core"},
		"shards":                          {func(e *evidence) { e.shard() }, "profile: full"},
		"webhooks off": {func(e *evidence) {
			e.reports["olm-1.34"].Checks = []report.Check{{ID: "disabled-cleanly", Status: report.Pass}}
		}, "webhooksOff: [olm]"},
		"a newer revision, with a check of its own": {func(e *evidence) {
			for _, r := range e.reports {
				addNewerChecks(r)
				r.Revision, r.Checks = 2, append(r.Checks, report.Check{ID: "x-own", Status: report.Pass})
			}
		}, "revision: 2"},
	} {
		e := newEvidence(t)
		test.change(e)
		proposed, err := Propose(e.write(t), "", e.now)
		if err != nil {
			t.Fatal(err)
		}
		var text strings.Builder
		if err := proposed.Policy.Write(&text); err != nil || !proposed.Passed || !strings.Contains(text.String(), test.want) {
			t.Errorf("%s: got %v, %v and\n%s", name, err, proposed.Reasons, &text)
		}
		e.terms.Policy, err = LoadPolicy(filepath.Join(testfiles.Write(t, map[string]string{"p.yaml": text.String()}), "p.yaml"))
		if err != nil {
			t.Fatal(err)
		}
		if d := e.decide(t); !d.Passed {
			t.Errorf("%s, read back: got %v", name, d.Reasons)
		}
	}
}

func TestNoProposedPolicyExcusesAFailure(t *testing.T) {
	e := newEvidence(t)
	e.check("secret-valid").Status = report.Fail
	if d, err := Propose(e.write(t), "", e.now); err != nil || d.Passed || !slices.Equal(codesOf(d), []Code{Failed}) {
		t.Errorf("got %+v and %v", d, err)
	}
}
