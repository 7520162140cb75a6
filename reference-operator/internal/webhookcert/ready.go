package webhookcert

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// readiness holds when the server listens and every webhook's entry trusts the pair that it serves.
type readiness struct {
	server *Server
	cached client.Reader
	keeper *keeper // nil if others register
}

func (r readiness) check(request *http.Request) error {
	pair, err := r.server.served()
	if err != nil {
		return err
	}
	if err := r.server.StartedChecker()(request); err != nil {
		return err
	}
	// Under OLM the old release goes once this pod is Ready, and would take configurations with it
	// that this release does not own yet.
	if r.keeper != nil && !r.keeper.registered.Load() {
		return errors.New("the webhooks are not registered yet")
	}
	return trusted(request.Context(), r.cached, r.server.config, pair)
}

// trusted finds entries by webhook and Service, since OLM gives its configurations random names.
func trusted(ctx context.Context, reader client.Reader, config Config, pair *tls.Certificate) error {
	var validating admissionv1.ValidatingWebhookConfigurationList
	var mutating admissionv1.MutatingWebhookConfigurationList
	if err := errors.Join(reader.List(ctx, &validating), reader.List(ctx, &mutating)); err != nil {
		return err
	}
	bundles := map[string][][]byte{}
	collect := func(name string, target admissionv1.WebhookClientConfig) {
		if target.Service != nil && target.Service.Namespace == config.Namespace && target.Service.Name == config.Service {
			bundles[name] = append(bundles[name], target.CABundle)
		}
	}
	for _, configuration := range validating.Items {
		for _, entry := range configuration.Webhooks {
			collect(entry.Name, entry.ClientConfig)
		}
	}
	for _, configuration := range mutating.Items {
		for _, entry := range configuration.Webhooks {
			collect(entry.Name, entry.ClientConfig)
		}
	}
	for _, hook := range config.Hooks {
		if len(bundles[hook.Name]) == 0 {
			return fmt.Errorf("no entry %s leads to the Service %s", hook.Name, config.Service)
		}
		for _, bundle := range bundles[hook.Name] {
			if err := verify(pair, bundle, time.Now()); err != nil {
				return fmt.Errorf("the caBundle of %s does not trust the served certificate: %w", hook.Name, err)
			}
		}
	}
	return conversionsTrust(ctx, reader, config, pair)
}
