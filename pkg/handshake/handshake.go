// Package handshake shows which certificate a pod serves right now, whatever connections the API server still holds.
package handshake

import (
	"context"
	"crypto/x509"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// WithPod opens a new TLS connection to a pod's port through a port-forward, and returns what the pod
// presents for dnsName, leaf first. It verifies nothing; assert.Trusted does. Its error is an
// *assert.Mismatch only if the pod itself is at fault.
func WithPod(ctx context.Context, config *rest.Config, pod *corev1.Pod, port int32, dnsName string) ([]*x509.Certificate, error) {
	client, err := kube.For(config)
	if err != nil {
		return nil, err
	}
	chain, err := observe.Handshake(ctx, client, pod, port, dnsName)
	if errors.Is(err, webhooks.ErrDemandsClientCert) {
		return chain, nil
	}
	return chain, err
}
