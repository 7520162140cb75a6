package scaffold

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/model/objects"
)

func TestOtherModesAreListed(t *testing.T) {
	chart, err := filepath.Abs("../../../reference-operator/deploy/helm")
	if err != nil {
		t.Fatal(err)
	}
	text, _ := initIn(t, t.TempDir(), chart)
	_, modes, _ := strings.Cut(text, "again with these values added:\n")
	const want = "#   owner cert-manager: --set webhook.certificates=cert-manager\n" +
		"#   owner user: --set webhook.certificates=secret,webhook.secret.name=my-tls\n" +
		"#   webhooks off: --set webhook.enabled=false; then write `webhooks: false` into that scenario\n"
	if modes != want {
		t.Errorf("got\n%s", text)
	}
}

func TestAJobThatWaitsForTheSecretIsNotItsMaker(t *testing.T) {
	const pods = "metadata: {name: a}, spec: {template: {spec: {containers: [{name: a}], volumes: [{name: cert, secret: {secretName: serving}}]}}}}\n"
	shipped, err := objects.Parse([]byte("---\n{apiVersion: apps/v1, kind: Deployment, " + pods + "---\n{apiVersion: batch/v1, kind: Job, " + pods))
	if got := manifests(shipped).owner(); err != nil || got.Name != "user" {
		t.Errorf("got %+v, %v", got, err)
	}
}
