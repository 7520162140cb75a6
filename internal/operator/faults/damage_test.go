package faults

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

func TestARefusedBypassIsAnErrorUnlessTheEntryHasGone(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPatch {
			w.WriteHeader(http.StatusUnprocessableEntity)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "webhooks": [{"name": "present"}]}`))
	}))
	defer server.Close()
	dir := t.TempDir()
	testfiles.WriteInto(t, dir, map[string]string{"kubeconfig": fmt.Sprintf(
		"{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", server.URL)})
	client, err := kube.Open(dir + "/kubeconfig")
	if err != nil {
		t.Fatal(err)
	}
	for name, wantsError := range map[string]bool{"present": true, "gone": false} {
		entry := webhooks.Entry{Holder: objects.Ref{Resource: objects.Validating, Name: "main"}}
		entry.Name = name
		if _, err := Bypass(t.Context(), client, entry); (err != nil) != wantsError {
			t.Errorf("the entry that is %s: got %v", name, err)
		}
	}
}
