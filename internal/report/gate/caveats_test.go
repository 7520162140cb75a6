package gate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/pkg/report"
)

// from gives the report's one image an origin.
func from(kind string, tracked bool) func(*report.Report) {
	return func(r *report.Report) {
		r.Tested.Images = map[string]string{"op": "sha256:a"}
		r.Tested.Origins = map[string]report.Origin{"op": {From: kind, Tracked: tracked, Commit: r.Tested.Commit}}
	}
}

func TestEachThingThatIsKnownHasItsCaveat(t *testing.T) {
	caveatsWith := func(change func(*report.Report)) string {
		d := decide(t, folderWith(t, "a", func(r *report.Report) {
			addNewerChecks(r)
			from(report.FromDockerfile, true)(r)
			r.Tested.Dirty = false
			change(r)
		}))
		if !d.Passed {
			t.Errorf("refused for %v", d.Reasons)
		}
		return printed(d.Caveats)
	}
	usual := caveatsWith(func(*report.Report) {})
	for want, change := range map[string]func(*report.Report){
		"{warned a x-own failed, and is only recommended: too slow}": func(r *report.Report) {
			r.Strict = false
			r.Checks = append(r.Checks, report.Check{ID: "x-own", Level: "recommended", Status: report.Warn, Message: "too slow"})
		},
		"{patched-out a it ran without these, which the scenario patches out: the hook Job b}": func(r *report.Report) {
			r.Tested.Removed = []string{"the hook Job b"}
		},
		"{stand-in-image a hookproof built the image op from Go": from(report.FromGo, true),
		"{not-built a it built nothing from the commit; the":     from(report.FromArchive, false),
		"{not-built a it built nothing from the commit":          func(r *report.Report) { r.Tested.Images = nil },
		"{not-built a it records no commit":                      func(r *report.Report) { r.Tested.Commit = "" },
		"{not-built a it does not record how":                    func(r *report.Report) { r.Tested.Origins = nil },
		"{not-built a it did not build these images from the commit: agent}": func(r *report.Report) {
			r.Tested.Images["agent"], r.Tested.Origins["agent"] = "sha256:b", report.Origin{From: report.FromEngine}
		},
		"{existing-cluster a": func(r *report.Report) { r.Environment.Cluster = report.ExistingCluster },
		"{dirty-tree a":       func(r *report.Report) { r.Tested.Dirty = true },
	} {
		code, _, _ := strings.Cut(want, " ")
		if got := caveatsWith(change); !strings.Contains(got, want) || strings.Contains(usual, code) {
			t.Errorf("wanted %q in %s, and not in %s", want, got, usual)
		}
	}
}

func TestWhatOneShardKnowsIsNamed(t *testing.T) {
	e := newEvidence(t)
	last := e.shard()[2]
	last.Tested.Removed, last.Environment.Cluster = []string{"the hook Job b"}, report.ExistingCluster
	if got := printed(e.decide(t).Caveats); !strings.Contains(got, "the hook Job b") || !strings.Contains(got, "{existing-cluster") {
		t.Errorf("got %s", got)
	}
}

// printed has each reason as {code where message}.
func printed(reasons []Reason) (text string) {
	for _, reason := range reasons {
		text += fmt.Sprintf("{%s %s %s}", reason.Code, reason.Where, reason.Message)
	}
	return text
}
