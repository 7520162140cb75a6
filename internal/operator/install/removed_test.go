package install

import (
	"slices"
	"testing"

	"github.com/hookproof/hookproof/pkg/scenario"
)

func TestWhatPatchesTakeOutIsListedOnce(t *testing.T) {
	const manifests = `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {spec: {containers: [
  {name: manager, image: op, lifecycle: {preStop: {exec: {command: [stop]}}}}, {name: proxy, image: proxy}]}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: b, annotations: {helm.sh/hook: pre-install}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: c}, webhooks: [{name: one.io}, {name: two.io}]}`
	patches := []scenario.Patch{
		{Kind: "Deployment", Patch: "[{op: remove, path: /spec/template/spec/containers/1}, {op: remove, path: /spec/template/spec/containers/0/lifecycle}]"},
		{Kind: "Job", Patch: "$patch: delete"},
		{Kind: "ValidatingWebhookConfiguration", Patch: "[{op: remove, path: /webhooks/0}]"},
	}
	var edits Edits
	for range 2 {
		if _, err := edits.ApplyToText([]byte(manifests), patches); err != nil {
			t.Fatal(err)
		}
	}
	want := []string{
		"container proxy of Deployment a", "the hook Job b", "the preStop hook of container manager of Deployment a",
		"webhook one.io of ValidatingWebhookConfiguration c",
	}
	if got := edits.Removed(); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
