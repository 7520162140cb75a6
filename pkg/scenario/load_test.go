package scenario_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/hookproof/hookproof/pkg/scenario"
)

const clean = `apiVersion: hookproof/v1
kind: Scenario
name: demo
install:
  helm:
    chart: chart
    values: {since: 2026-01-02}
certificates:
  owner: operator
waivers:
  - check: rotation-no-gap
    reason: known
    until: 2027-12-31
`

func load(t *testing.T, dir, text string) (*scenario.Scenario, error) {
	t.Helper()
	path := filepath.Join(dir, "demo.yaml")
	if err := errors.Join(os.MkdirAll(filepath.Join(dir, "chart"), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
	return scenario.Load(path)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "mein Büro")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":           clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte order mark": "\ufeff" + clean,
		"UTF-16":          utf16,
		"empty documents": "---\n# nothing\n---\n" + clean + "---\n",
		"merged anchor":   strings.Replace(clean, "  owner: operator", "  <<: &base {owner: operator}", 1),
	} {
		loaded, err := load(t, dir, text)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		got := []any{loaded.Install.Helm.Chart, loaded.Install.Helm.Values["since"], loaded.Certificates.Owner, loaded.Waivers[0].Until, loaded.Webhooks, loaded.Timeouts.Install}
		if want := []any{filepath.Join(dir, "chart"), "2026-01-02", "operator", "2027-12-31", true, 3 * time.Minute}; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for _, test := range []struct{ old, changed, want string }{
		{"certificates:", "certficates:", `demo.yaml:8: unknown field "certficates"; did you mean "certificates"?`},
		{"    reason:", "    raeson:", `demo.yaml:12: unknown field "raeson"; did you mean "reason"?`},
		{"chart: chart", "chart: chrt", `demo.yaml:6: chrt does not exist: unknown chart "chrt"; did you mean "chart"?`},
		{"name: demo", "name: demo\nname: again", `demo.yaml:4: the key "name" is already defined at line 3`},
		{"    chart:", "\tchart:", "demo.yaml:6: a tab"},
		{"chart: chart", "chart: chart\n    helmVersion: 5", "demo.yaml:7: helmVersion is 5"},
		{"chart: chart", "chart: chart\n    version: 4", "demo.yaml:7: version is for a chart from a repository"},
		{"  helm:\n    chart: chart\n    values: {since: 2026-01-02}", "  existing:", "needs install.namespace"},
		{"name: demo", "name: ../up", "demo.yaml:3: name is"},
		{"hookproof/v1", "hookproof/v2", "demo.yaml:1: wanted apiVersion hookproof/v1"},
		{"2027-12-31", "31/12/2027", "demo.yaml:13: until is"},
		{"reason: known", `reason: ""`, "demo.yaml:11: a waiver needs a reason"},
		{"  helm:", "  olm: {bundle: chart}\n  helm:", "demo.yaml:5: install needs exactly one"},
		{"name: demo", "name: demo\ntimeouts: {install: 90}", "demo.yaml:4: install needs a unit"},
		{"name: demo", "name: demo\nimages: [{name: op:1, go: chart, local: b}]", "demo.yaml:4: an image takes one of"},
		{"  owner: operator", "  secret: tls", "demo.yaml:9: certificates.owner must"},
	} {
		if _, err := load(t, t.TempDir(), strings.Replace(clean, test.old, test.changed, 1)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("with %q: got %v, want %q", test.changed, err, test.want)
		}
	}
}

func TestWaiverHoldsThroughItsLastDay(t *testing.T) {
	waiver, midnight := scenario.Waiver{Until: "2027-12-31"}, time.Date(2028, 1, 1, 0, 0, 0, 0, time.UTC)
	if !waiver.InDate(midnight.Add(-time.Second)) || waiver.InDate(midnight) || !(scenario.Waiver{}).InDate(midnight) {
		t.Error("a waiver must hold until the end of its day in UTC, and for ever without one")
	}
}

func TestValuesKeepWhatWasMeant(t *testing.T) {
	loaded, err := load(t, t.TempDir(), strings.Replace(clean, "{since: 2026-01-02}", `{tag: 1.30, ratio: 0.50, whole: 2.0, on: no, word: "no"}`, 1))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := loaded.Install.Helm.Values, (map[string]any{"tag": "1.30", "ratio": 0.5, "whole": 2.0, "on": false, "word": "no"}); !maps.Equal(got, want) {
		t.Errorf("got %#v", got)
	}
}
