package page

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/hookproof/hookproof/internal/report/gate"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/internal/testing/testreports"
	"github.com/hookproof/hookproof/pkg/report"
)

// writeMatrix has two scenarios on four versions, under a policy: with waivers, one failure in two
// cells, a run that ended early and a missing cell.
func writeMatrix(t testing.TB) (*gate.Decision, string) {
	t.Helper()
	policy := &gate.Policy{Scenarios: []string{"helm", "olm"}, Kubernetes: []string{"1.31", "1.32", "1.33", "1.34"}}
	files := map[string]string{
		"helm-1.33/diagnostics/secret-valid/logs/cert-manager.a.b.log":     "an add-on's line",
		"helm-1.33/diagnostics/secret-valid/logs/widgets.manager-1.it.log": strings.Repeat("an early line\n", 100) + "the operator's line",
	}
	var started time.Time
	for _, cell := range []string{"helm-1.31", "helm-1.32", "helm-1.33", "helm-1.34", "olm-1.31", "olm-1.32", "olm-1.33"} {
		r := testreports.Released(t)
		scenario, version, _ := strings.Cut(cell, "-")
		r.Scenario, r.Environment.Kubernetes, started = scenario, "v"+version+".0", r.Started
		r.Tested.Commit, r.Tested.Images = strings.Repeat("a", 40), map[string]string{"example.com/widgets:v2": "sha256:a"}
		r.Generated = &report.Generated{Sent: 9, Kinds: []report.GeneratedKind{{Kind: "Widget example.com/v1", Start: report.NoStart, Obstacle: "<b>denied</b>", Fields: 12}}}
		r.Coverage = []report.Coverage{{Type: "validating", Name: "called.io", Answered: map[string]int{"CREATE": 7}}, {Type: "mutating", Name: "idle.io"}}
		result := func(id string) *report.Check {
			return &r.Checks[slices.IndexFunc(r.Checks, func(check report.Check) bool { return check.ID == id })]
		}
		*result("expiry-renewed") = report.Check{ID: "expiry-renewed", Status: report.Pass, Steps: []report.Check{
			{ID: "leaf", Status: report.Pass}, {ID: "ca", Status: report.Skip, Message: "the CA is the Issuer's"},
		}}
		r.Tested.Dirty = scenario == "olm"
		if scenario == "olm" {
			r.Tested.Commit, r.Tested.Images = strings.Repeat("0", 40), map[string]string{"registry.example/a-team-with-a-long-name/widgets:v3": "sha256:b"}
		}
		r.Generated.Entries = []report.GeneratedEntry{{Name: "validate.widgets.a-group-with-a-long-name.example.com", Denied: 3}}
		switch cell {
		case "helm-1.31":
			result("rollout-no-drops").Timeline = &report.Timeline{Requests: 80, SlippedThrough: 5}
		case "helm-1.32":
			result("rollout-no-drops").Timeline = &report.Timeline{Started: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Requests: 300, Failed: 9, LongestGapSeconds: 2, Events: []report.Event{
				{Seconds: 4, Kind: "request", Subject: "failing"}, {Seconds: 5, Kind: "request", Subject: "end of gap"},
				{Seconds: 26, Kind: "request", Subject: "failing", Detail: strings.Repeat("a-long-message/", 9)}, {Seconds: 28, Kind: "request", Subject: "end of gap"},
			}}
			result("upgrade-keeps-trust").Differences = []report.Difference{{Change: report.NewlyDenied, Kind: "Widget", Object: "{spec: {size: 9}}", Earlier: "accepted", Present: "too large"}}
		case "helm-1.33", "helm-1.34":
			chain := report.Chain{Service: "webhook.widgets.svc", Links: []report.Link{{Kind: "pod", Name: "manager-1", Unjudged: "Insufficient cpu"}}}
			*result("secret-valid") = report.Check{ID: "secret-valid", Status: report.Fail, Wanted: "a SAN", Found: "no DNS names", Chains: []report.Chain{chain}}
			*result("relocatable") = report.Check{ID: "relocatable", Status: report.NotRun, Message: "it needs secret-valid"}
		case "olm-1.33":
			r.Error = "interrupted"
			result("expiry-renewed").Status, result("expiry-renewed").Steps[0].Status = report.Warn, report.Warn
		}
		for _, check := range r.Checks {
			policy.Skips = append(policy.Skips, gate.Allowance{Check: check.ID})
		}
		text, _ := json.Marshal(r)
		files[cell+"/report.json"] = string(text)
	}
	policy.Waivers = policy.Skips
	dir := testfiles.Write(t, files)
	decision, err := gate.Decide(dir, gate.Terms{Policy: policy}, started)
	if err != nil {
		t.Fatal(err)
	}
	return decision, dir
}

func textOf(node *html.Node) (text string) {
	for part := range node.Descendants() {
		if part.Type == html.TextNode {
			text += part.Data
		}
	}
	return text
}

func attribute(node *html.Node, name string) string {
	for _, attribute := range node.Attr {
		if attribute.Key == name {
			return attribute.Val
		}
	}
	return ""
}

func TestAMatrixUnderAPolicy(t *testing.T) {
	decision, dir := writeMatrix(t)
	var out bytes.Buffer
	if err := HTML(&out, decision, dir); err != nil {
		t.Fatal(err)
	}
	document, err := html.Parse(&out)
	if err != nil {
		t.Fatal(err)
	}
	var header *html.Node
	var marks []*html.Node
	byAnchor := map[string]*html.Node{}
	for node := range document.Descendants() {
		byAnchor["#"+attribute(node, "id")] = node
		if node.Data == "header" {
			header = node
		}
		if node.Data == "td" && attribute(node, "title") != "" {
			marks = append(marks, node)
		}
	}
	for node := range document.Descendants() {
		if link := attribute(node, "href"); strings.HasPrefix(link, "#") && byAnchor[link] == nil {
			t.Errorf("the link %q to %s leads nowhere", textOf(node), link)
		}
	}
	inOrder := func(text string, parts ...string) {
		t.Helper()
		for _, part := range parts {
			var found bool
			_, text, found = strings.Cut(text, part)
			if !found {
				t.Errorf("%q is missing, or too early", part)
				return
			}
		}
	}
	inOrder(textOf(header), "Refused", "secret-valid in helm on 1.33 and 1 more: no DNS names", "unfinished in olm-1.33",
		"Operatorwidgets", "helm on 1.31, 1.32, 1.33, 1.34: example.com/widgets:v2 at commit aaaaaaaaaaaa, profile full",
		"olm on 1.31, 1.32, 1.33: registry.example/a-team-with-a-long-name/widgets:v3 at commit 000000000000 with uncommitted changes", "Reached0 of 12 fields",
		"under the policy", "Caveats")
	if strings.Contains(textOf(header), "relocatable") {
		t.Error("a check that only did not run is on the first screen")
	}
	inOrder(textOf(document), "? Not judged", "Insufficient cpu", "the operator's line", "The whole file", "an add-on's line",
		"missing-cell", "rotation-no-gap failed under a waiver", "Changes since the earlier release", "{spec: {size: 9}}", "1 of 2 entries were called", "CREATE 7", "○ no",
		"5 slipped through.\n", "at times that were not recorded", "lasted 2.0 s, and began 26.0 s into this timeline, at 03:04:31.0 UTC", "Ended earlyinterrupted")
	if caveat := byAnchor["#caveat-0"]; !strings.Contains(textOf(byAnchor[attribute(caveat.FirstChild.NextSibling.NextSibling, "href")].Parent), "rotation-no-gap") {
		t.Errorf("the caveat %q does not lead to its check", textOf(caveat))
	}

	leadsTo := map[string]string{}
	for _, mark := range marks {
		status := attribute(mark, "title")
		if target := attribute(mark.FirstChild, "href"); target != "" && byAnchor[target].Data == "li" {
			leadsTo[status] += textOf(byAnchor[target])
		} else if target == "" && status != "pass" && status != "missing" {
			t.Errorf("a mark %s leads nowhere", status)
		}
	}
	inOrder(leadsTo["partly"], "expiry-renewed/ca: the CA is the Issuer's")
	inOrder(leadsTo["not-run"], "relocatable: it needs secret-valid")
	inOrder(leadsTo["skip"], "user-secret-untouched: ")
	inOrder(string(Summary(decision)), "missing-cell", "## Caveats", "required, and skipped: expiry-renewed/ca, user-secret-untouched", "1 of 2 entries were called; not idle.io")
}

func TestManyRunsOfOneBuildAreCounted(t *testing.T) {
	many := &build{}
	for _, letter := range "abcdefghi" {
		many.Runs = append(many.Runs, &column{Cell: &gate.Cell{Scenario: "a-long-name-" + string(letter), Kubernetes: "1.34"}})
	}
	if got := many.Where(); got != "a-long-name-a on 1.34 and 8 more runs" {
		t.Error(got)
	}
}
