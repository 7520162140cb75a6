package kube

import (
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

func TestARefreshedTokenGoesOnlyIntoTheFileThatWasNamed(t *testing.T) {
	claims := fmt.Appendf(nil, `{"exp": %d}`, time.Now().Add(time.Hour).Unix())
	token := "a." + base64.RawURLEncoding.EncodeToString(claims) + ".c"
	// It is both the issuer and the API server.
	server := httptest.NewTLSServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		response.Header().Set("Content-Type", "application/json")
		if request.URL.Path == "/readyz" && request.Header.Get("Authorization") != "Bearer "+token {
			response.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = fmt.Fprintf(response, `{"token_endpoint": "https://%s/token", "access_token": "a", "id_token": %q, "refresh_token": "second"}`, request.Host, token)
	}))
	defer server.Close()
	ca := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	text := fmt.Sprintf(`{current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}], clusters: [{name: a, cluster: {server: %q, certificate-authority-data: %s}}],
  users: [{name: a, user: {auth-provider: {name: oidc, config: {client-id: a, refresh-token: first, idp-issuer-url: %[1]q, idp-certificate-authority-data: %[2]s}}}}]}`, server.URL, ca)
	dir := testfiles.Write(t, map[string]string{"named": text, "default": text})
	t.Setenv("KUBECONFIG", filepath.Join(dir, "default"))
	client, err := Open(filepath.Join(dir, "named"))
	if err != nil {
		t.Fatal(err)
	}
	err = client.Alive(t.Context())
	named, namedErr := os.ReadFile(filepath.Join(dir, "named"))
	usual, usualErr := os.ReadFile(filepath.Join(dir, "default"))
	if err := errors.Join(err, namedErr, usualErr); err != nil || !strings.Contains(string(named), "refresh-token: second") || string(usual) != text {
		t.Errorf("%v\n%s\n%s", err, named, usual)
	}
}
