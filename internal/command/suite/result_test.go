package suite

import (
	"context"
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/report"
)

func TestVerdictAndExitStatus(t *testing.T) {
	pass, filtered := report.Check{Status: report.Pass}, report.Check{Status: report.NotRun, Filtered: true}
	for name, test := range map[string]struct {
		other   report.Check
		result  Result
		verdict report.Verdict
		exit    int
	}{
		"warn":            {report.Check{Status: report.Warn}, Result{}, report.Passed, 0},
		"waived":          {report.Check{Status: report.Waived}, Result{}, report.Passed, 0},
		"skip":            {report.Check{Status: report.Skip}, Result{}, report.Passed, 0},
		"filtered":        {filtered, Result{}, report.Incomplete, 0},
		"fail":            {report.Check{Status: report.Fail}, Result{Interrupted: true}, report.Failed, 1},
		"could not judge": {report.Check{Status: report.Error}, Result{}, report.Incomplete, 3},
		"host":            {filtered, Result{Err: errors.New("no engine")}, report.Incomplete, 3},
		"no invalid case": {report.Check{Status: report.NotRun}, Result{}, report.Incomplete, 4},
		"interrupted":     {report.Check{Status: report.NotRun}, Result{Interrupted: true, Err: context.Canceled}, report.Incomplete, 4},
	} {
		test.result.Report = &report.Report{Checks: []report.Check{pass, test.other}}
		if verdict, exit := test.result.Report.Judge(), test.result.ExitStatus(); verdict != test.verdict || exit != test.exit {
			t.Errorf("%s: got %s and %d", name, verdict, exit)
		}
	}
}

func TestShippedScenariosLoad(t *testing.T) {
	t.Chdir("../../..")
	plans, err := Load(t.Context(), []string{"all"}, Options{Profile: checks.Full})
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, plan := range plans {
		got[plan.Scenario.Name] = ""
		for _, addon := range plan.Addons {
			got[plan.Scenario.Name] += addon.Name + " "
		}
	}
	want := map[string]string{
		"helm": "", "helm-secret": "", "helm-three-nodes": "", "helm-no-webhooks": "", "no-webhooks": "",
		"helm-cert-manager": "cert-manager ", "kustomize": "cert-manager ", "olm": "olm ", "olm-service-ca": "olm service-ca ",
	}
	if !maps.Equal(got, want) {
		t.Errorf("add-ons: got %q", got)
	}
}

func TestAnImageThatWouldNotBeRunIsRefused(t *testing.T) {
	dir := testfiles.Write(t, map[string]string{
		"op.yaml": `{apiVersion: apps/v1, kind: Deployment, metadata: {name: op}, spec: {template: {spec: {containers: [{name: op, image: "op:v2"}]}}}}`,
		"s.yaml":  `{apiVersion: hookproof/v1, kind: Scenario, name: s, install: {manifests: [op.yaml]}, images: [{name: "op:v1", go: .}], certificates: {owner: operator}}`,
	})
	if _, err := Load(t.Context(), []string{dir + "/s.yaml"}, Options{}); err == nil || !strings.Contains(err.Error(), "no container runs op:v1") {
		t.Errorf("got %v", err)
	}
}
