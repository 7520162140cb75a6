package cases

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

func TestPodsAreMadeOfWorkloadsTemplates(t *testing.T) {
	const service = "{apiVersion: v1, kind: Service, metadata: {name: a}}\n"
	dir := testfiles.Write(t, map[string]string{"none.yaml": service, "db.yaml": service + `---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, annotations: {outer: a}}
spec:
  volumeClaimTemplates: [{metadata: {name: data}}]
  template: {metadata: {annotations: {inject: "true"}}, spec: {serviceAccountName: db, containers: [{name: a}]}}
`})
	pods, err := LoadPods([]string{dir + "/db.yaml"})
	if err != nil || len(pods) != 1 {
		t.Fatal(pods, err)
	}
	const want = `{"apiVersion":"v1","kind":"Pod","metadata":{"annotations":{"inject":"true"},"generateName":"db-"},` +
		`"spec":{"containers":[{"name":"a"}],"volumes":[{"name":"data","persistentVolumeClaim":{"claimName":"data"}}]}}`
	if got, _ := json.Marshal(pods[0].Object.Object); string(got) != want {
		t.Errorf("got %s", got)
	}
	if _, err := LoadPods([]string{dir + "/none.yaml"}); err == nil || !strings.Contains(err.Error(), "holds no workload") {
		t.Errorf("got %v", err)
	}
}
