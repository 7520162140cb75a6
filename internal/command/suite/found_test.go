package suite

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/report"
)

func disrupting(ids ...string) Options { return Options{Only: ids, Disrupt: true} }

func TestWithNoCaseObjectsAreGeneratedAndDenialsWritten(t *testing.T) {
	t.Parallel()
	f := setUp{noCases: true, options: disrupting("accepts-valid", "rejects-invalid", "entries-answer", "outage-fails-closed", "finalizer-removable")}.run(t)
	f.exits(ExitPassed)
	f.says("accepts-valid", report.Pass, "1 generated object")
	f.says("rejects-invalid", report.Pass, "not asked for")
	f.says("entries-answer", report.Pass, "2 of 2 operations")
	f.says("outage-fails-closed", report.Pass, "kept out")
	f.says("finalizer-removable", report.Pass, "shed its finalizer")
	f.prints("reached 5 of 5 fields")
	written, err := cases.Load([]string{filepath.Join(f.plan.Dir(), f.Report.Generated.Denials)})
	if err != nil || len(written) != 2 || written[1].Expect != cases.Denied || written[1].Fields[0] != "spec.size" || len(f.Report.Cases) > 0 {
		t.Errorf("got %v, %v, and the verdicts %v", written, err, f.Report.Cases)
	}

	// The next run takes away what this one wrote, and nothing else.
	found := filepath.Join(f.plan.Dir(), "found")
	testfiles.WriteInto(t, found, map[string]string{"mine.yaml": "kind: Mine"})
	if err := f.plan.newOutput(os.Stderr).writeFirst(f.Report); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(found); len(left) != 1 || left[0].Name() != "mine.yaml" {
		t.Errorf("left: %v", left)
	}
}

func TestOnSomebodyElsesClusterNoGeneratedObjectIsStored(t *testing.T) {
	t.Parallel()
	f := setUp{noCases: true, options: only("entries-answer", "objects-manageable", "no-bypass", "survives-variations", "finalizer-removable", "quiet-at-rest")}.run(t)
	f.exits(ExitPassed)
	f.says("entries-answer", report.Pass, "1 of 2 operations")
	for _, id := range []string{"objects-manageable", "no-bypass", "survives-variations", "finalizer-removable"} {
		f.says(id, report.Skip, "--disrupt")
	}
	if stored := f.cluster.EverStored("widgets"); stored > 0 {
		t.Errorf("%d widgets were written", stored)
	}
}

var alsoOnDelete = []string{"[CREATE, UPDATE]", "[CREATE, UPDATE, DELETE]"}

func TestAnObjectThatCannotBeDeletedIsAFailureAndIsRemoved(t *testing.T) {
	t.Parallel()
	f := setUp{edits: alsoOnDelete, options: disrupting("objects-manageable", "rejects-invalid")}.run(t)
	f.exits(ExitFailed)
	f.says("objects-manageable", report.Fail, "see found/objects-manageable-1.yaml: wanted an accepted Widget to be deleted")
	f.says("rejects-invalid", report.Pass, "2 denied")
	if written, err := cases.Load([]string{filepath.Join(f.plan.Dir(), "found", "objects-manageable-1.yaml")}); err != nil || !written[0].Deletes {
		t.Errorf("got %v, %v", written, err)
	}
}

func TestAFailureThatIgnoreHidesIsBroughtOut(t *testing.T) {
	t.Parallel()
	f := setUp{edits: append(alsoOnDelete, "failurePolicy: Fail", "failurePolicy: Ignore"), options: disrupting("entries-answer")}.run(t)
	f.exits(ExitFailed)
	f.says("entries-answer", report.Fail, "on DELETE; found a failed webhook call (widgets.example.com), which failurePolicy Ignore hid: EOF")
}
