package diagnostics

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

const (
	environment = `[{name: DB_PASS, value: hidden-one}, {name: DSN, value: "op:hidden-two@tcp(db:3306)/app"}, {name: PG, value: "host=db password=hidden-three"},
		{name: CHAT, value: "https://chat.test/hidden-four"}, {name: PIN, value: "q7z"}, {name: LEVEL, value: info}, {name: WATCH, value: widget-system},
		{name: FROM, valueFrom: {secretKeyRef: {name: login, key: pw}}}]`
	podSpec = `{containers: [{name: a, image: op, env: ` + environment + `, readinessProbe: {httpGet: {httpHeaders: [{name: X-Key, value: q7z}]}}}],
		initContainers: [{name: b, env: [{name: A, value: q7z}]}], ephemeralContainers: [{name: c, env: [{name: A, value: hidden-five}]}]}`
	aCopy = `'{"spec":{"env":[{"name":"OLD","value":"q7z"}]}}'`
	echo  = "info: in widget-system, tried hidden-one hidden-two hidden-three https://chat.test/hidden-four hidden-five hidden-six hidden-seven"
)

// stored has one object of each resource, less its metadata.
var stored = map[string]string{
	"secrets":                `kind: Secret, data: {config: eyJwYXNzd29yZCI6ImhpZGRlbi1zZXZlbiJ9}`, // {"password":"hidden-seven"}
	"pods":                   `kind: Pod, spec: ` + podSpec + `, status: {containerStatuses: [{name: a, state: {terminated: {message: "` + echo + `"}}}]}`,
	"deployments":            `kind: Deployment, spec: {template: {spec: ` + podSpec + `}}`,
	"statefulsets":           `kind: StatefulSet, spec: {template: {spec: ` + podSpec + `}}`,
	"daemonsets":             `kind: DaemonSet, spec: {template: {spec: ` + podSpec + `}}`,
	"jobs":                   `kind: Job, spec: {template: {metadata: {annotations: {copy: ` + aCopy + `}}, spec: ` + podSpec + `}}`,
	"clusterserviceversions": `kind: ClusterServiceVersion, spec: {install: {spec: {deployments: [{spec: {template: {spec: ` + podSpec + `}}}]}}}`,
	"subscriptions":          `kind: Subscription, spec: {config: {env: [{name: A, value: hidden-six}, {name: B, value: q7z}]}}`,
	"installplans":           `kind: InstallPlan, status: {plan: [{resource: {manifest: ` + aCopy + `}}]}`,
	"events":                 `kind: Event, message: "` + echo + `"`,
}

func serve(response http.ResponseWriter, request *http.Request) {
	resource := path.Base(request.URL.Path)
	if resource == "log" {
		_, _ = io.WriteString(response, echo)
		return
	} else if stored[resource] == "" {
		http.NotFound(response, request)
		return
	}
	var object map[string]any
	err := yaml.Unmarshal(fmt.Appendf(nil, `{apiVersion: v1, %s, metadata: {name: op, namespace: widget-system, managedFields: [{manager: q7z}],
		annotations: {kubectl.kubernetes.io/last-applied-configuration: q7z, original: %s, packed: %s, note: kept}}}`, stored[resource], aCopy, strings.Repeat("q7z", 50)), &object)
	if err != nil {
		http.Error(response, err.Error(), http.StatusBadRequest)
		return
	}
	response.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(response).Encode(map[string]any{"apiVersion": "v1", "kind": fmt.Sprint(object["kind"], "List"), "items": []any{object}})
}

func TestNoEnvironmentValueIsWritten(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(serve))
	defer server.Close()
	client, err := kube.Open(testfiles.Kubeconfig(t, server.URL))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if _, err := Collect(t.Context(), client, dir, Scope{Namespace: func(string) bool { return true }}, &redact.Redactor{}); err != nil {
		t.Fatal(err)
	}
	struck := "info: in widget-system, tried" + strings.Repeat(" [redacted]", 7)
	wanted := map[string]string{"events.txt": struck, "logs/widget-system.op.a.log": struck, "pods.yaml": "name: DB_PASS\n      value: left out", "jobs.yaml": "secretKeyRef"}
	for resource := range stored {
		if file := resource + ".yaml"; resource != "events" && wanted[file] == "" {
			wanted[file] = "note: kept"
		}
	}
	for file, words := range wanted {
		content, err := os.ReadFile(filepath.Join(dir, file))
		if text := string(content); err != nil || strings.Contains(text, "hidden") || strings.Contains(text, "q7z") || !strings.Contains(text, words) {
			t.Errorf("%s: want %q and no value; got %v and\n%s", file, words, err, text)
		}
	}
}
