package suite

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/testing/testcluster"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

// loadWith makes a plan for the manifests of the cluster in memory, with more lines in its scenario.
func loadWith(t *testing.T, lines string, files map[string]string) (*Plan, error) {
	dir := testfiles.Write(t, map[string]string{
		"operator.yaml": strings.Replace(testcluster.Manifests, "volumeMounts:", `env: [{name: OPERAND, value: "operand:v1"}], volumeMounts:`, 1),
		"s.yaml":        "apiVersion: hookproof/v1\nkind: Scenario\nname: s\ninstall: {manifests: [operator.yaml]}\ncertificates: {owner: operator}\n" + lines,
	})
	testfiles.WriteInto(t, dir, files)
	plans, err := Load(t.Context(), []string{filepath.Join(dir, "s.yaml")}, Options{})
	if err != nil {
		return nil, err
	}
	return plans[0], nil
}

func widget(name, metadata string) string {
	return fmt.Sprintf("apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: %s, %s}\n", name, metadata)
}

func TestMistakesGetTheirOwnMessage(t *testing.T) {
	for _, test := range []struct{ lines, cases, want string }{
		{lines: "timeouts: {install: 300}", want: "s.yaml:6: install needs a unit, as in `install: 300s`"},
		{lines: "timeouts: {install: soon}", want: "a duration, such as 90s"},
		{lines: "upgradeFrom: {install: {helm: ./chart}}", want: "helm must be a mapping, such as `{chart: ./chart}`"},
		{lines: "cases: cases.yaml", want: "cases must be a list, as in `cases: [cases.yaml]`"},
		{lines: "strict: maybe", want: "true or false"},
		{lines: "waivers: [installs]", want: "an item of waivers must be a mapping, such as `{check: installs}`"},
		{lines: "cases: [" + strings.Repeat("absent, ", 1000) + "]", want: "only the first 10 mistakes"},
		{lines: `images: [{name: "controller:latest"}]`, want: "names none of these images, so none would be tested; it runs widgets:v2"},
		{lines: `images: [{name: "and:v1"}]`, want: "names none of these images"},
		{lines: `images: [{name: "widgets:v2"}, {name: "widgets:v2", local: other}]`, want: "two different images have the name widgets:v2"},
		{cases: widget("a", "annotations: {hookproof/expect: rejected}"), want: "write denied if the webhook must"},
		{cases: widget("a", "annotations: {hookproof.io/expect: denied}"), want: "write hookproof/expect under annotations"},
		{cases: widget("a", "annotations: {Hookproof/fields: a}"), want: "write hookproof/fields under annotations"},
		{cases: widget("a", "annotations: {hookprof/expect: denied}"), want: "would be passed over"},
		{cases: widget("a", "labels: {hookproof/expect: denied}"), want: "hookproof/expect under labels would be passed over"},
		{cases: strings.Repeat(widget("a", ""), 1000), want: `cases.yaml:4: the key "apiVersion" is already defined at line 1; put a line with ---`},
	} {
		if test.cases != "" {
			test.lines = "cases: [cases.yaml]"
		}
		_, err := loadWith(t, test.lines, map[string]string{"cases.yaml": test.cases})
		if text := fmt.Sprint(err); !strings.Contains(text, test.want) || len(text) > 4000 {
			t.Errorf("got %.300s, want %s", text, test.want)
		}
	}
}

func TestNearMissesAreNoMistakes(t *testing.T) {
	cases := widget("a", "annotations: {example.com/message: a, hookproof.test/renew: a}, labels: {app.kubernetes.io/name: a, kubernetes: a}")
	plan, err := loadWith(t, "revision: 2\ncases: [cases.yaml]\nimages: [{name: \"operand:v1\"}]\nwaivers: [{check: expiry-renewed/ca, reason: a}]", map[string]string{"cases.yaml": cases})
	if err != nil || len(plan.notes) > 0 {
		t.Errorf("got %v", err)
	}
}

func TestLinesToNoEffectAreNotes(t *testing.T) {
	files := map[string]string{
		"empty.yaml": widget("a", `annotations: {hookproof/kubernetes: ">=1.34 <1.33"}`),
		"apart.yaml": widget("a", `annotations: {hookproof/kubernetes: "<1.33"}`) + "---\n" + widget("b", `annotations: {hookproof/update-of: a, hookproof/kubernetes: "1.33"}`),
	}
	for lines, want := range map[string]string{
		"cases: [empty.yaml]":                                  "no Kubernetes version meets the range of Widget/a",
		"cases: [apart.yaml]":                                  "no Kubernetes version meets the range of Widget/b",
		"waivers: [{check: disabled-cleanly, reason: a}]":      "does not have that check",
		"waivers: [{check: upgrade-keeps-trust, reason: a}]":   "no earlier release",
		"waivers: [{check: relocatable, reason: a}]":           "plain manifests",
		"waivers: [{check: user-secret-untouched, reason: a}]": "supplies no Secret",
	} {
		if plan, err := loadWith(t, "revision: 2\n"+lines, files); err != nil || !strings.Contains(fmt.Sprint(plan.newReport().Notes), want) {
			t.Errorf("%s: got %v", lines, err)
		}
	}
}

// Only the lack of an ability can keep a waiver from applying, and so each must be known before the run.
func TestEveryCheckThatAScenarioRunsCanBeWaived(t *testing.T) {
	for _, id := range []string{"rollback-works", "upgrade-keeps-objects", "reapply-keeps-trust", "uninstall-clean", "registration-heals"} {
		plan, err := loadWith(t, "revision: 2\nupgradeFrom: {install: {manifests: [operator.yaml]}}\nwaivers: [{reason: a, check: "+id+"}]", nil)
		if err != nil {
			t.Fatal(err)
		}
		if len(plan.notes) > 0 {
			t.Errorf("%s: got %q", id, plan.notes)
		}
	}
}

func TestALinkedFolderOfCasesIsRead(t *testing.T) {
	dir := testfiles.Write(t, map[string]string{"a.yaml": widget("a", "")})
	if err := os.Symlink(testfiles.Write(t, map[string]string{"b.yaml": widget("b", "")}), filepath.Join(dir, "more")); err != nil {
		t.Fatal(err)
	}
	if plan, err := loadWith(t, fmt.Sprintf("cases: [%q]", dir), nil); err != nil || len(plan.Cases) != 2 {
		t.Errorf("got %v", err)
	}
}
