package render

import (
	"strings"
	"testing"

	"github.com/hookproof/hookproof/pkg/report"
)

func TestTheVerdictsLineSaysWhatWasReached(t *testing.T) {
	var out strings.Builder
	NewTerminal(&out).End(&report.Report{Verdict: report.Passed, Generated: &report.Generated{
		Kinds:   []report.GeneratedKind{{Fields: 30, FieldsReached: 20, OwnFields: 10, OwnFieldsReached: 9}, {Fields: 2}},
		Entries: []report.GeneratedEntry{{Name: "a.io", Denied: 7}, {Name: "b.io", Changed: 3}, {Name: "c.io"}},
	}}, "dir")
	const want = "; reached 20 of 32 fields, and 9 of its own 10; c.io was not seen to act, b.io changed 3, a.io denied 7; reports in dir\n"
	if !strings.HasSuffix(out.String(), want) {
		t.Errorf("got %s", &out)
	}
}
