package install

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Of nothing in particular.
var someDigest = Digest(nil)

func TestImagesAreReplacedWhereverTheyStand(t *testing.T) {
	for _, test := range []struct{ name, reference, written, policy, want string }{
		{"op:dev", "op:dev", "op:dev", "Always", "op:dev IfNotPresent"},
		{"op:dev", "op:dev", "docker.io/library/op:dev", "Never", "docker.io/library/op:dev Never"},
		{"controller:latest", "controller:latest", "controller", "", "controller IfNotPresent"},
		{"x.io/op:dev", "x.io/op:dev", "x.io/op:dev@" + someDigest, "", "x.io/op:dev "},
		{"x.io:5000/op:dev", "x.io:5000/op:dev", "x.io:5000/op@" + someDigest, "Always", "x.io:5000/op:dev IfNotPresent"},
		{"x.io/op@" + someDigest, "x.io/op:local", "x.io/op@" + someDigest, "", "x.io/op:local "},
		{"x.io/op:dev", "y.io/op@" + someDigest, "x.io/op:dev", "Never", "y.io/op@" + someDigest + " IfNotPresent"},
		{"x.io/op:dev", "x.io/op:dev", "x.io/op:v1@" + someDigest, "Always", "x.io/op:v1@" + someDigest + " Always"},
		{"x.io/op:dev", "x.io/op:dev", "x.io/other:dev", "Always", "x.io/other:dev Always"},
	} {
		var edits Edits
		edits.UseImage(scenario.Image{Name: test.name}, test.reference)
		shipped, err := objects.Parse(fmt.Appendf(nil, `{apiVersion: batch/v1, kind: CronJob, metadata: {name: a},
  spec: {jobTemplate: {spec: {template: {spec: {containers: [], initContainers: [{name: b, image: %q, imagePullPolicy: %q}]}}}}}}`, test.written, test.policy))
		edited, applyErr := edits.Apply(shipped, nil)
		if err := errors.Join(err, applyErr); err != nil {
			t.Fatal(err)
		}
		container := objects.Containers(edited[0])[0]
		got := container.Text("image") + " " + container.Text("imagePullPolicy")
		if changed := got != test.written+" "+test.policy; got != test.want || changed != (len(edits.Changes()) > 0) {
			t.Errorf("%s for %s: got %q, and the changes %q", test.name, test.written, got, edits.Changes())
		}
	}
}

func TestPatches(t *testing.T) {
	const manifests = `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {spec: {containers: [
  {name: manager, image: op, resources: {requests: {cpu: "4"}}}, {name: proxy, image: proxy}]}}}}
---
{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: a}}`
	patches := []scenario.Patch{
		{Kind: "Deployment", Patch: "spec: {template: {spec: {containers: [{name: proxy, $patch: delete}]}}}"},
		{Kind: "Deployment", Name: "a", Patch: "[{op: replace, path: /spec/template/spec/containers/0/resources/requests/cpu, value: 10m}]"},
		{Kind: "ServiceMonitor", Patch: "$patch: delete"},
	}
	var edits Edits
	text, err := edits.ApplyToText([]byte(manifests), patches)
	if got := string(text); cmp.Or(err, edits.AllMatched(patches)) != nil || !strings.Contains(got, "cpu: 10m") || strings.Contains(got, "proxy") || strings.Contains(got, "ServiceMonitor") {
		t.Errorf("got %v and\n%s", err, got)
	}
	if got := edits.Changes(); !slices.Equal(got, []string{"patched Deployment a", "patched ServiceMonitor a"}) {
		t.Errorf("the changes: %q", got)
	}
	_, broken := edits.ApplyToText([]byte(manifests), []scenario.Patch{{Kind: "Deployment", Patch: "[{op: remove, path: /spec/nothing}]"}})
	for _, err := range []error{broken, edits.AllMatched([]scenario.Patch{{Kind: "Deployment", Name: "b"}})} {
		if !errors.As(err, &Mistake{}) {
			t.Errorf("a wrong patch must not be blamed on the operator: got %v", err)
		}
	}
}

func TestABadPatchIsNotQuoted(t *testing.T) {
	secret, err := objects.Parse([]byte("{apiVersion: v1, kind: Secret, metadata: {name: a}}"))
	if err != nil {
		t.Fatal(err)
	}
	_, err = (&Edits{}).Apply(secret, []scenario.Patch{{Kind: "Secret", Patch: "stringData: {pw: q7z"}})
	if err == nil || strings.Contains(err.Error(), "q7z") {
		t.Errorf("got %v", err)
	}
}
