package lint

import (
	"strings"
	"testing"

	"github.com/hookproof/hookproof/pkg/report"
)

func TestPackagesAgreeOnSchemas(t *testing.T) {
	got := only(t, run(stream(sound, Options{}), stream(edited("size: {type: integer}", "size: {type: string}"), Options{})))
	if got.Check != "paths-agree" || got.Object != "CustomResourceDefinition widgets.example.com" || !strings.HasSuffix(got.Message, "spec.properties.size.type") {
		t.Errorf("got %+v", got)
	}
}

func TestAPackageWithNoWebhookDisagrees(t *testing.T) {
	const bare = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {spec: {containers: [{name: a}]}}}}"
	for _, packages := range [][2]string{{sound, bare}, {bare, sound}} {
		got := only(t, run(stream(packages[0], Options{}), stream(packages[1], Options{})))
		if got.Check != "paths-agree" || got.Status != report.Fail || !strings.Contains(got.Message, "has no webhook") {
			t.Errorf("got %+v", got)
		}
	}
}
