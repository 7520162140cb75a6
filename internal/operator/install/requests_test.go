package install

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// editedContainer returns the one container of a Deployment after some edits, as text.
func editedContainer(t *testing.T, edits *Edits, fields string, room corev1.ResourceList) string {
	t.Helper()
	shipped, err := objects.Parse([]byte(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {spec: {containers: [{image: "op:1", ` + fields + `}]}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	edits.LowerRequests(SharesToFit(shipped, room))
	edited, err := edits.Apply(shipped, nil)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(fmt.Sprint(objects.Containers(edited[0])[0]), "map", "")
}

func TestRequestsAreLoweredOnlyWhereTheyMightNotFit(t *testing.T) {
	room := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1200m"), corev1.ResourceMemory: resource.MustParse("6Gi")}
	for written, want := range map[string]string{
		"requests: {cpu: 200m, memory: 1Gi}":            "",
		"requests: {cpu: 0.5, memory: 1Gi}":             "requests:[cpu:200m memory:1Gi]",
		"limits: {cpu: 4, memory: 8Gi}, requests: null": "limits:[cpu:4 memory:8Gi] requests:[cpu:200m memory:1024Mi]",
		"limits: {cpu: 4}, requests: {cpu: 10m}":        "",
	} {
		edits := &Edits{}
		got := editedContainer(t, edits, "resources: {"+written+"}", room)
		if !strings.Contains(got, want) || (want == "") != (len(edits.Changes()) == 0) {
			t.Errorf("%s: got %s, and the changes %q", written, got, edits.Changes())
		}
	}
}

func TestOnlyAnImageFromGoDoesWithoutTools(t *testing.T) {
	const fields = `command: [/sbin/tini, -g, --, /op, -v], lifecycle: {preStop: {exec: {command: [/bin/sh, -c, sleep 5]}}}`
	for source, want := range map[string]string{
		"./cmd": "[command:[/op -v] image:op:1 lifecycle:[preStop:[sleep:[seconds:5]]]]",
		"":      "[command:[/sbin/tini -g -- /op -v] image:op:1 lifecycle:[preStop:[exec:[command:[/bin/sh -c sleep 5]]]]]",
	} {
		edits := &Edits{}
		edits.UseImage(scenario.Image{Name: "op:1", Go: source}, "op:1")
		if got := editedContainer(t, edits, fields, nil); got != want || (len(edits.Changes()) == 2) != (source != "") {
			t.Errorf("from %q: got %s, and the changes %q", source, got, edits.Changes())
		}
	}
}
