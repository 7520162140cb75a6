package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/internal/testing/testreports"
	"github.com/hookproof/hookproof/pkg/report"
)

// folderWith holds the released report, changed, in a folder of a name.
func folderWith(t *testing.T, name string, change func(*report.Report)) string {
	r := testreports.Released(t)
	change(r)
	text, _ := json.Marshal(r)
	return testfiles.Write(t, map[string]string{name + "/report.json": string(text)})
}

func decide(t *testing.T, dir string) *Decision {
	t.Helper()
	decision, err := Decide(dir, Terms{}, testreports.Released(t).Started)
	if err != nil {
		t.Fatal(err)
	}
	return decision
}

func TestLinksHideNoReport(t *testing.T) {
	dir := folderWith(t, "good", func(*report.Report) {})
	elsewhere := folderWith(t, "deep/bad", func(r *report.Report) { r.Scenario, r.Checks[1].Status = "bad", report.Fail })
	if err := errors.Join(os.Symlink(elsewhere, filepath.Join(dir, "linked")), os.Symlink(dir, filepath.Join(elsewhere, "loop"))); err != nil {
		t.Fatal(err)
	}
	if got := decide(t, dir); got.Passed || len(got.Cells) != 2 || got.Reasons[0].Where != "linked/deep/bad" {
		t.Errorf("got %+v", got.Reasons)
	}
	if err := os.RemoveAll(elsewhere); err != nil {
		t.Fatal(err)
	}
	if got := decide(t, dir); got.Passed || got.Reasons[0].Code != Unreadable {
		t.Errorf("a link that leads nowhere: got %+v", got.Reasons)
	}
}

func TestAnImageThatNeverRanIsNotSigned(t *testing.T) {
	for name, change := range map[string]func(*report.Report){
		"listed as unused": func(r *report.Report) { r.Tested.Images, r.Tested.UnusedImages = nil, r.Tested.Images },
		"by the first release's note": func(r *report.Report) {
			r.Notes = []string{"none of the operator's pods runs an image of the scenario; see whether `images` spells the names as the manifests do"}
		},
	} {
		got := decide(t, folderWith(t, "a", func(r *report.Report) {
			r.Tested.PulledImages = map[string]string{"theirs": "sha256:a"}
			change(r)
		}))
		if fmt.Sprint(got.Images) != "map[theirs:sha256:a]" {
			t.Errorf("%s: got %v", name, got.Images)
		}
	}
}

func TestASignOffNamesWhatItRestsOn(t *testing.T) {
	got := decide(t, folderWith(t, "a", func(r *report.Report) {
		r.Environment.Cluster = report.ReusedCluster
		r.Checks[2].Status, r.Checks[2].Waiver = report.Waived, &report.Waiver{Reason: "known"}
	}))
	for _, want := range []string{
		"{waived a the required check secret-valid failed under a waiver: known}", "recommended check secret-damage-heals/key failed",
		"{skipped a required, and skipped: user-secret-untouched}", "{reused-cluster a",
	} {
		if !got.Passed || !strings.Contains(printed(got.Caveats), want) {
			t.Errorf("no %q in %v", want, got.Caveats)
		}
	}
}
