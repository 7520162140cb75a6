package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestTheInjectorReadsSecretsFromTheAPIServer(t *testing.T) {
	answers := map[string]string{
		"/api":    `{"kind": "APIVersions", "versions": ["v1"]}`,
		"/apis":   `{"kind": "APIGroupList"}`,
		"/api/v1": `{"kind": "APIResourceList", "groupVersion": "v1", "resources": [{"name": "secrets", "kind": "Secret", "namespaced": true}]}`,

		"/api/v1/namespaces/a/secrets/ca": `{"apiVersion": "v1", "kind": "Secret", "metadata": {"resourceVersion": "7"}}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, answers[r.URL.Path]) // the client reports a short answer
	}))
	defer server.Close()
	manager, err := newInjectorManager(&rest.Config{Host: server.URL}, false)
	if err != nil {
		t.Fatal(err)
	}
	// The manager is not started, so a read from its cache would fail.
	var secret corev1.Secret
	if err := manager.GetClient().Get(t.Context(), client.ObjectKey{Namespace: "a", Name: "ca"}, &secret); err != nil || secret.ResourceVersion != "7" {
		t.Errorf("got version %q and %v", secret.ResourceVersion, err)
	}
}
