// Package test holds the tests that stand outside the harness. Those under the tag cluster drive the binary as its users do.
package test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/report/gate"
	"github.com/hookproof/hookproof/internal/testing/testreports"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// What stands in fixtures/formats was released, and is never edited.
func TestReleasedFilesOpenWhole(t *testing.T) {
	const dir = "../fixtures/formats/v1/"
	for _, name := range []string{"report.json", "smallest/report.json"} {
		text, err := os.ReadFile(dir + name)
		var read report.Report
		var stored, kept any
		err = errors.Join(err, json.Unmarshal(text, &read), json.Unmarshal(text, &stored))
		again, _ := json.Marshal(read)
		if err := errors.Join(err, json.Unmarshal(again, &kept)); err != nil || !reflect.DeepEqual(stored, kept) || read.Judge() != report.Passed {
			t.Errorf("%s does not open whole: %v", name, err)
		}
	}
	s, err := scenario.Load(dir + "scenario.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprintln(s.Name, s.Strict, s.Install.Helm.Set, s.Install.Helm.HelmVersion, s.Install.Helm.Values, len(s.Install.Patches), len(s.Images), len(s.UpgradeFrom.Images),
		s.Certificates.Keys, *s.Certificates.Renew, s.Addons, s.CaseNamespace, s.Timeouts, s.Waivers); got !=
		"released true [replicas=2] 4 map[tag:1.30] 1 4 1 {a b c d} {delete map[data:map[a:]] [./renew.sh] true} [cert-manager] watched {5m0s 1m0s 20s 5s} [{secret-damage-heals/key Known. 2027-12-31}]\n" {
		t.Errorf("the scenario: %s", got)
	}
	loaded, err := cases.Load(s.Cases)
	if err != nil {
		t.Fatal(err)
	}
	if valid, change := loaded[0], loaded[1]; fmt.Sprintln(valid.Expect, valid.Warnings, valid.Defaults, change.Base, change.Expect, change.Fields, change.Message, change.AppliesTo(version.MajorMinor(1, 35))) !=
		"accepted [is deprecated] map[spec:map[size:1]] Widget/small denied [spec.size spec.paint] cannot shrink false\n" {
		t.Errorf("the cases: %+v and %+v", valid, change)
	}
	policy, err := gate.LoadPolicy(dir + "policy.yaml")
	if got := fmt.Sprint(policy); err != nil || got !=
		"&{hookproof/v1 Policy [helm olm] [1.30 1.34] full 0 7d [{user-secret-untouched []}] [{rotation-no-gap [helm olm]} {secret-damage-heals/key []} {registration-heals []}] 0 [] [no-webhooks]}" {
		t.Errorf("the policy: %s, %v", got, err)
	}
}

func TestTheReferencePolicyNeedsEveryScenario(t *testing.T) {
	t.Chdir("..")
	policy, err := gate.LoadPolicy("reference-operator/policy.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := slices.Sorted(slices.Values(policy.Scenarios)), slices.Sorted(slices.Values(suite.KnownScenarios())); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReleasedChecksKeepTheirIDsLevelsAndProfiles(t *testing.T) {
	for i, result := range testreports.Released(t).Checks {
		check, err := checks.Find(result.ID)
		if err != nil {
			t.Fatal(err)
		}
		const inCore = 11
		if string(check.Level) != result.Level || i < inCore && checks.ProfileOf(check) != checks.Core {
			t.Errorf("%s is now %s, in %s", check.ID, check.Level, checks.ProfileOf(check))
		}
	}
}
