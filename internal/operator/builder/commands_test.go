package builder

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/platform/engine"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// withHook is a Deployment and a hook Job, with the containers given.
func withHook(t *testing.T, containers, phase, hookContainers string) []*unstructured.Unstructured {
	t.Helper()
	manifests, err := objects.Parse(fmt.Appendf(nil, `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: op}, spec: {template: {spec: {containers: [%s]}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: hook, annotations: {helm.sh/hook: %s}}, spec: {template: {spec: {containers: [%s]}}}}`, containers, phase, hookContainers))
	if err != nil {
		t.Fatal(err)
	}
	return manifests
}

func TestWhatAnImageFromGoMustHold(t *testing.T) {
	dir := testfiles.Write(t, map[string]string{"cmd/op/main.go": "", "cmd/migrate/main.go": ""})
	second := &scenario.Contents{Programs: map[string]string{"/bin/migrate": dir + "/cmd/migrate"}}
	for _, test := range []struct {
		server, hook string
		with         *scenario.Contents
		wholeLife    bool
		want         string
	}{
		{"command: [/manager]", "command: [manager]", nil, true, "[/manager manager]"},
		{"command: [tini, --, /manager]", "args: [x]", nil, true, "[/manager]"},
		{"command: [/manager]", "command: [/other]", nil, true, "Job hook runs /other from the image op, which from `go` does not have it; add `with"},
		{"args: [x]", "command: [/migrate]", nil, true, "error: Job hook runs /migrate"},
		{"args: [x]", "command: [/migrate]", nil, false, "note: Job hook runs /migrate"},
		{"args: [x]", "command: [kubectl]", nil, true, "error: Job hook runs kubectl"},
		{"args: [x]", "command: [migrate]", second, true, "[migrate]"},
		{"command: [sh, -c, /op]", "args: [x]", nil, false, "runs sh from the image op, which from `go` does not have it; use `dockerfile`"},
		{"readinessProbe: {exec: {command: [cat, /ready]}}", "args: [x]", nil, false, "error: Deployment op runs cat"},
		{"lifecycle: {preStop: {exec: {command: [drain]}}}", "args: [x]", nil, true, "preStop: Deployment op runs drain"},
		{"command: [/tools/x], volumeMounts: [{mountPath: /tools/}]", "args: [x]", nil, true, "[]"},
		{"args: [/usr/bin/server, -v]", "", &scenario.Contents{Entrypoint: []string{}}, true, "[/usr/bin/server]"},
	} {
		image := scenario.Image{Name: "op", Go: dir + "/cmd/op", With: test.with}
		manifests := withHook(t, "{image: op, "+test.server+"}", "pre-upgrade", "{image: op, "+test.hook+"}")
		orders := Orders{uses: usesIn(manifests, []scenario.Image{image}), wholeLife: test.wholeLife}
		var got string
		switch err := orders.add(image); {
		case err != nil:
			got = "error: " + err.Error()
		case orders.MissingPreStop != "":
			got = "preStop: " + orders.MissingPreStop
		case len(orders.Notes) > 0:
			got = "note: " + orders.Notes[0]
		default:
			got = fmt.Sprint(orders.Present[0].commands)
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestThePatchesThatAreOfferedDropWhatCannotBePulled(t *testing.T) {
	program := filepath.Join(t.TempDir(), "engine")
	if err := os.WriteFile(program, []byte("#!/bin/sh\nexit 1\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	manifests := withHook(t, "{name: a, image: proxy}, {name: b, image: op}, {name: c, image: logs}", "pre-delete", "{name: d, image: kubectl}")
	listed := []scenario.Image{{Name: "op"}}
	orders := Orders{uses: usesIn(manifests, listed)}
	_, lack := orders.Unlisted(t.Context(), engine.Engine{Name: program, Arch: "amd64"}, true)
	_, offered, _ := strings.Cut(fmt.Sprint(lack), "`install`:\n")
	var pasted struct{ Patches []scenario.Patch }
	if err := yaml.Unmarshal([]byte(offered), &pasted); err != nil || len(pasted.Patches) != 2 {
		t.Fatalf("%v in\n%v", err, lack)
	}
	patched, err := new(install.Edits).Apply(manifests, pasted.Patches)
	if left := usesIn(patched, listed); err != nil || len(patched) != 1 || len(left) != 1 || left[0].written != "op" {
		t.Errorf("got %v, and %v is left", err, left)
	}
	// Without the operator there would be nothing to test.
	orders = Orders{uses: usesIn(manifests, nil)}
	if _, lack := orders.Unlisted(t.Context(), engine.Engine{Name: program, Arch: "amd64"}, true); lack == nil || strings.Contains(lack.Error(), "patches") {
		t.Errorf("got %v", lack)
	}
}

func TestOnlyAFileOfTheImageExcusesACrash(t *testing.T) {
	container := corev1.Container{VolumeMounts: []corev1.VolumeMount{{MountPath: "/config"}}}
	for log, excuses := range map[string]bool{
		"open /templates/pod.yaml: no such file or directory":                         true,
		`{"error":"exec: \"helm\": executable file not found in $PATH"}`:              true,
		"mkdir /var/lib/op: permission denied":                                        true,
		"open /config/op.yaml: no such file or directory":                             false,
		"open /etc/certs/tls.crt: no such file or directory":                          false,
		"open /var/run/secrets/kubernetes.io/serviceaccount/token: permission denied": false,
		"panic: runtime error: invalid memory address or nil pointer dereference":     false,
	} {
		if err := MissingFile(container, log); (err != nil) != excuses {
			t.Errorf("%s: got %v", log, err)
		}
	}
}
