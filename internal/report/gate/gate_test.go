package gate

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/internal/testing/testreports"
	"github.com/hookproof/hookproof/pkg/report"
)

const released = "../../../fixtures/formats/v1/"

// evidence is a folder of reports that the released policy signs off, as copies of the released report.
type evidence struct {
	reports map[string]*report.Report
	raw     map[string]string
	terms   Terms
	now     time.Time
}

func newEvidence(t testing.TB) *evidence {
	t.Helper()
	policy, err := LoadPolicy(released + "policy.yaml")
	if err != nil {
		t.Fatal(err)
	}
	e := &evidence{reports: map[string]*report.Report{}, raw: map[string]string{}, terms: Terms{Policy: policy, Commit: "abcdef0"}}
	for _, scenario := range []string{"helm", "olm"} {
		for _, version := range []string{"1.30", "1.34"} {
			r := testreports.Released(t)
			r.Scenario, r.Environment.Kubernetes, r.Tested.Commit, r.Tested.Dirty = scenario, "v"+version+".3", "abcdef0-and-so-on", false
			e.reports[scenario+"-"+version], e.now = r, r.Started.Add(time.Hour)
		}
	}
	return e
}

func (e *evidence) check(id string) *report.Check {
	all := e.reports["olm-1.34"].Checks
	return &all[slices.IndexFunc(all, func(check report.Check) bool { return check.ID == id })]
}

func (e *evidence) write(t *testing.T) (dir string) {
	t.Helper()
	files := map[string]string{"other.txt": ""}
	for folder, r := range e.reports {
		text, _ := json.Marshal(r)
		files[folder+"/report.json"] = string(text)
	}
	maps.Copy(files, e.raw)
	return testfiles.Write(t, files)
}

func (e *evidence) decide(t *testing.T) *Decision {
	t.Helper()
	decision, err := Decide(e.write(t), e.terms, e.now)
	if err != nil {
		t.Fatal(err)
	}
	return decision
}

func TestCompleteEvidenceIsSignedOffWhateverItsVerdictSays(t *testing.T) {
	e := newEvidence(t)
	r := e.reports["olm-1.34"]
	r.Verdict, r.Webhooks[0].Name = report.Failed, "renamed-by-olm"
	slices.Reverse(r.Webhooks)
	e.reports["again/olm"] = r
	for _, e.terms = range []Terms{e.terms, {}} {
		d := e.decide(t)
		if !d.Passed || d.PathsAgree != report.Pass || !maps.Equal(d.Images, r.Tested.Images) || d.Packages["olm"] != r.Tested.Package {
			t.Errorf("got %+v", d)
		}
	}
}

func TestEachFlawHasItsOwnReason(t *testing.T) {
	type flaw func(e *evidence, r *report.Report)
	status := func(id string, status report.Status) flaw {
		return func(e *evidence, _ *report.Report) { e.check(id).Status = status }
	}
	raw := func(text string) flaw {
		return func(e *evidence, _ *report.Report) { e.raw["more/report.json"] = text }
	}
	for want, flaws := range map[Code][]flaw{
		NoReports:      {func(e *evidence, _ *report.Report) { e.reports, e.terms = nil, Terms{} }},
		MissingCell:    {func(e *evidence, _ *report.Report) { delete(e.reports, "olm-1.30") }},
		CutShort:       {raw(`{"apiVersion": "hookproof/v1", "checks": [`), raw("")},
		Unreadable:     {raw("<html>"), raw(`{"apiVersion": "hookproof/v1", "kind": "Report", "checks": 1}`)},
		UnknownVersion: {raw(`{"apiVersion": "hookproof/v2", "kind": "Report", "checks": 1}`), raw("{}")},
		Unfinished:     {func(_ *evidence, r *report.Report) { r.Error = "interrupted" }},
		Filtered: {func(e *evidence, _ *report.Report) {
			*e.check("relocatable") = report.Check{ID: "relocatable", Status: report.NotRun, Filtered: true}
		}},
		MissingCheck: {
			func(_ *evidence, r *report.Report) { r.Checks = r.Checks[1:] },
			func(_ *evidence, r *report.Report) { r.Checks = nil },
			func(e *evidence, _ *report.Report) { e.check("expiry-renewed").Steps = nil },
		},
		Failed: {
			status("secret-valid", report.Fail), status("secret-valid", report.Warn), status("secret-valid", report.Waived),
			status("relocatable", report.Warn), // under strict
			func(e *evidence, _ *report.Report) { e.check("expiry-renewed").Steps[1].Status = report.Fail },
			func(_ *evidence, r *report.Report) {
				r.Checks = append(r.Checks, report.Check{ID: "a-later-check", Status: report.Fail})
			},
		},
		Unjudged: {status("installs", report.Error), status("installs", ""), status("installs", "passed"), func(_ *evidence, r *report.Report) { r.Webhooks = nil }},
		NotRun:   {status("rejects-invalid", report.NotRun)},
		SkipNotAllowed: {status("rotation-converges", report.Skip), func(_ *evidence, r *report.Report) {
			r.Checks = []report.Check{{ID: "disabled-cleanly", Status: report.Pass}}
		}},
		WaiverExpired: {func(e *evidence, _ *report.Report) {
			e.check("rotation-no-gap").Waiver.Until = e.now.AddDate(0, 0, -1).Format(time.DateOnly)
		}},
		WaiverNotAllowed: {func(e *evidence, _ *report.Report) {
			e.check("relocatable").Status, e.check("relocatable").Waiver = report.Waived, &report.Waiver{Reason: "Known."}
		}},
		WrongProfile: {func(_ *evidence, r *report.Report) { r.Profile = "core" }, func(e *evidence, r *report.Report) { r.Profile, e.terms = "", Terms{} }},
		TooOld:       {func(e *evidence, r *report.Report) { r.Started = e.now.AddDate(0, 0, -8) }, func(e *evidence, r *report.Report) { r.Started = e.now.AddDate(1, 0, 0) }},
		ImagesDiffer: {
			func(_ *evidence, r *report.Report) { r.Tested.Images["example.com/nim-operator:dev"] = "another" },
			func(_ *evidence, r *report.Report) { r.Tested.Images = map[string]string{"renamed": "another"} },
			func(e *evidence, r *report.Report) {
				for _, each := range e.reports {
					each.Tested.PulledImages = map[string]string{"sidecar": "the same"}
				}
				r.Tested.Images = map[string]string{"renamed": "another"}
			},
		},
		PackagesDiffer: {func(_ *evidence, r *report.Report) { r.Tested.Package = "another" }},
		WrongCommit:    {func(_ *evidence, r *report.Report) { r.Tested.Commit = "another" }, func(_ *evidence, r *report.Report) { r.Tested.Commit = "" }},
		DirtyTree:      {func(_ *evidence, r *report.Report) { r.Tested.Dirty = true }},
		CommitsDiffer: {
			func(e *evidence, r *report.Report) { r.Tested.Commit, e.terms = "another", Terms{} },
			func(_ *evidence, r *report.Report) {
				r.Tested.Origins = map[string]report.Origin{"example.com/nim-operator:dev": {From: report.FromGo, Commit: "another"}}
			},
		},
		ReportsDisagree: {func(e *evidence, _ *report.Report) {
			e.reports["again"] = newEvidence(t).reports["olm-1.34"]
			e.check("rotation-no-gap").Status = report.Pass
		}},
		PathsDisagree: {
			func(_ *evidence, r *report.Report) { r.Webhooks = r.Webhooks[1:] },
			func(_ *evidence, r *report.Report) { r.Webhooks[0].FailurePolicy = "Ignore" },
			func(_ *evidence, r *report.Report) { r.Webhooks[0].Rules = r.Webhooks[0].Rules[1:] },
			func(_ *evidence, r *report.Report) {
				r.Cases[slices.Min(slices.Collect(maps.Keys(r.Cases)))] = "another"
			},
		},
	} {
		for i, flaw := range flaws {
			e := newEvidence(t)
			flaw(e, e.reports["olm-1.34"])
			if d := e.decide(t); d.Passed || len(d.Reasons) != 1 || d.Reasons[0].Code != want {
				t.Errorf("%s, flaw %d: got %+v", want, i, d.Reasons)
			}
		}
	}
}

func TestPolicyMistakesNameTheirLine(t *testing.T) {
	for field, want := range map[string]string{
		"profile: ful":                   `p.yaml:3: unknown profile "ful"`,
		"maxAge: 7":                      `p.yaml:3: maxAge is "7"`,
		"kubernetes: [1.34.3]":           `p.yaml:3: "1.34.3" is no minor version`,
		"skips: [{check: secret-vaild}]": `did you mean "secret-valid"?`,
		"waivers: [{scenario: [a]}]":     `did you mean "scenarios"?`,
	} {
		dir := testfiles.Write(t, map[string]string{"p.yaml": "apiVersion: hookproof/v1\nkind: Policy\n" + field})
		if _, err := LoadPolicy(dir + "/p.yaml"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", field, err)
		}
	}
}
