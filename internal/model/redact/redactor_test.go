package redact

import (
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/model/objects"
)

func TestASettingStrikesNoWordFromOurOwnSentences(t *testing.T) {
	pod, err := objects.Parse([]byte(`{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{env: [
		{name: SETTINGS, value: '{"readiness": "trusted", "entry": "widgets.k8s.io"}'}, {name: DB_PASS, value: sesame}, {name: OTHER, value: h0rse-4pple}]}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	var redactor Redactor
	redactor.LearnFrom(pod...)
	const text = "widgets.k8s.io is trusted, with sesame and h0rse-4pple"
	if got := redactor.Message(text); got != "widgets.k8s.io is trusted, with [redacted] and [redacted]" {
		t.Errorf("in a message: got %s", got)
	}
	if got := redactor.Text(text); strings.Contains(got, "trusted") {
		t.Errorf("in a log: got %s", got)
	}
}
