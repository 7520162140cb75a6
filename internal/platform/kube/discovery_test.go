package kube

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

func TestAFrozenServerDoesNotOutlastAnInterrupt(t *testing.T) {
	pod := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Pod"}}
	for name, ask := range map[string]func(context.Context, *Client) (any, error){
		"Version":         func(ctx context.Context, c *Client) (any, error) { return c.Version(ctx) },
		"Serves":          func(ctx context.Context, c *Client) (any, error) { return c.Serves(ctx, "apps/v1") },
		"ServedResources": func(ctx context.Context, c *Client) (any, error) { return c.ServedResources(ctx) },
		"Locate":          func(ctx context.Context, c *Client) (any, error) { return c.Locate(ctx, pod, "") },
	} {
		t.Run(name, func(t *testing.T) {
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
				interrupt()
				<-t.Context().Done()
			}))
			t.Cleanup(server.Close)
			client, err := Open(testfiles.Kubeconfig(t, server.URL))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := ask(ctx, client); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
}
