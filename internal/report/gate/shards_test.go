package gate

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/pkg/report"
)

// shard splits one of the reports in three. Each has the checks that all must have, and every third of the rest.
func (e *evidence) shard() (shards []*report.Report) {
	text, _ := json.Marshal(e.reports["olm-1.34"])
	delete(e.reports, "olm-1.34")
	for index := range 3 {
		r := &report.Report{}
		_ = json.Unmarshal(text, r)
		r.Shard = &report.Shard{Index: index + 1, Count: 3}
		for i, result := range r.Checks {
			if !checks.InEveryShard(result.ID) && i%3 != index {
				r.Checks[i] = report.Check{ID: result.ID, Status: report.NotRun, Filtered: true}
			}
		}
		e.reports[fmt.Sprint("shard", index+1)], shards = r, append(shards, r)
	}
	return shards
}

func codesOf(d *Decision) (codes []Code) {
	for _, reason := range d.Reasons {
		codes = append(codes, reason.Code)
	}
	return slices.Compact(codes)
}

func TestShardsAreOneCell(t *testing.T) {
	e := newEvidence(t)
	whole := e.reports["olm-1.34"]
	e.shard()
	d := e.decide(t)
	cell := d.Cells[len(d.Cells)-1]
	if !d.Passed || len(d.Cells) != 4 || len(cell.Shards) != 3 || cell.FolderOf(whole.Checks[7].ID) != "shard2" {
		t.Fatalf("got %+v", d)
	}
	if !slices.EqualFunc(cell.Report.Checks, whole.Checks, func(a, b report.Check) bool { return a.ID == b.ID && a.Status == b.Status }) {
		t.Errorf("got %+v", cell.Report.Checks)
	}
}

func TestASetOfShardsIsRefused(t *testing.T) {
	for name, test := range map[string]struct {
		change func(e *evidence, shards []*report.Report)
		want   []Code
	}{
		"one is missing":   {func(e *evidence, _ []*report.Report) { delete(e.reports, "shard2") }, []Code{MissingShard}},
		"one is twice":     {func(e *evidence, s []*report.Report) { e.reports["shard2"] = s[0] }, []Code{MissingShard}},
		"of another split": {func(_ *evidence, s []*report.Report) { s[1].Shard.Count = 2 }, []Code{MissingShard, ShardsDiffer}},
		"another package":  {func(_ *evidence, s []*report.Report) { s[1].Tested.Package = "other" }, []Code{ShardsDiffer}},
		"another commit":   {func(_ *evidence, s []*report.Report) { s[2].Tested.Commit += "x" }, []Code{ShardsDiffer}},
		"other values":     {func(_ *evidence, s []*report.Report) { s[2].Tested.Values = "other" }, []Code{ShardsDiffer}},
		"another image": {func(_ *evidence, s []*report.Report) {
			for name := range s[1].Tested.Images {
				s[1].Tested.Images[name] = "other"
			}
		}, []Code{ShardsDiffer}},
		"the install fails in one": {func(_ *evidence, s []*report.Report) { s[2].Checks[0].Status = report.Fail }, []Code{Failed}},
		"one was cut short":        {func(_ *evidence, s []*report.Report) { s[1].Error = "interrupted" }, []Code{Unfinished}},
		"none has a check":         {func(_ *evidence, s []*report.Report) { s[1].Checks[7] = s[0].Checks[7] }, []Code{Filtered}},
		"one leaves out what all must have": {func(_ *evidence, s []*report.Report) {
			s[1].Checks[2].Status, s[1].Checks[2].Filtered = report.NotRun, true
		}, []Code{Filtered}},
		"a second try passes": {func(e *evidence, s []*report.Report) {
			again := *s[1]
			again.Checks = slices.Clone(again.Checks)
			e.reports["shard2-again"], s[1].Checks[7].Status = &again, report.Fail
		}, []Code{Failed, ReportsDisagree}},
	} {
		e := newEvidence(t)
		test.change(e, e.shard())
		if d := e.decide(t); d.Passed || !slices.Equal(codesOf(d), test.want) || d.Cells[3].Accepted {
			t.Errorf("%s: got %+v", name, d.Reasons)
		}
	}
}

func TestOwnChecksCountLikeOurs(t *testing.T) {
	for _, test := range []struct {
		result *report.Check
		strict bool
		want   []Code
	}{
		{result: &report.Check{Status: report.Pass}},
		{result: &report.Check{Status: report.Warn, Level: "recommended"}},
		{result: &report.Check{Status: report.Warn, Level: "recommended"}, strict: true, want: []Code{Failed}},
		{result: &report.Check{Status: report.Warn, Level: "required"}, want: []Code{Failed}},
		{result: &report.Check{Status: report.Fail}, want: []Code{Failed}},
		{result: &report.Check{Status: report.Waived, Waiver: &report.Waiver{Reason: "known"}}, want: []Code{WaiverNotAllowed}},
		{want: []Code{MissingCheck}},
	} {
		e := newEvidence(t)
		e.terms.Policy.Checks = []string{"x-own"}
		for folder, r := range e.reports {
			result := &report.Check{Status: report.Pass}
			if folder == "olm-1.34" {
				result, r.Strict = test.result, test.strict
			}
			if result != nil {
				result.ID = "x-own"
				r.Checks = append(r.Checks, *result)
			}
		}
		if d := e.decide(t); !slices.Equal(codesOf(d), test.want) || len(test.want) > 0 && !strings.Contains(d.Reasons[0].Message, "x-own") {
			t.Errorf("%+v: got %+v", test.result, d.Reasons)
		}
	}
}
