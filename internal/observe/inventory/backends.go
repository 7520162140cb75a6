package inventory

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// Backend has one server for each workload behind its Service.
type Backend struct {
	*webhooks.Backend
	// Workloads are those of the servers, in the same order.
	Workloads []*Workload
	// ByOLM is set if OLM makes the Service, the certificate and the bundles.
	ByOLM bool
	// Presumed is set if no entry of the objects leads to it. It then has one with no rules and no holder.
	Presumed bool
}

var errTemplate = errors.New("a template serves nothing")

// Presume adds a backend to which the operator is expected to register entries.
func (inv *Inventory) Presume(endpoint webhooks.Endpoint) {
	entry := webhooks.Entry{Holder: objects.Ref{Resource: objects.Validating}}
	backend := inv.follow(&webhooks.Backend{Endpoint: endpoint, Entries: webhooks.Entries{entry}})
	backend.Presumed = true
	inv.Backends = append(inv.Backends, backend)
}

func (inv *Inventory) follow(grouped *webhooks.Backend) *Backend {
	backend := &Backend{Backend: grouped}
	service := inv.index.services[key{backend.Namespace, backend.Name}]
	if service == nil {
		return backend
	}
	backend.UseService(service)
	backend.ByOLM = inv.madeFrom[inv.Find("Service", backend.Namespace, backend.Name)] != nil
	backend.Outside = service.Spec.Type == corev1.ServiceTypeExternalName
	if backend.Exposed == nil || backend.Outside {
		return backend
	}
	for _, workload := range inv.mayBeSelected(service) {
		server, isEndpoint := backend.ServerIn(workload.Pod)
		if isEndpoint && !workload.RunsOnce() {
			server.Err = errTemplate
			backend.Servers = append(backend.Servers, server)
			backend.Workloads = append(backend.Workloads, workload)
		}
	}
	return backend
}

// Mounts reports whether a container that may serve the port mounts a Secret.
func (b *Backend) Mounts(secret string) bool {
	return slices.ContainsFunc(b.Servers, func(server webhooks.Server) bool { return len(server.Mounts(secret)) > 0 })
}

// MountedSecrets lists the Secrets for which Mounts holds.
func (b *Backend) MountedSecrets() (secrets []string) {
	for _, server := range b.Servers {
		secrets = lists.With(secrets, lists.Where(objects.MountedSecrets(server.Pod), b.Mounts)...)
	}
	return secrets
}

// Serving lists the workloads behind any backend, each once.
func (inv *Inventory) Serving() (workloads []*Workload) {
	for _, backend := range inv.Backends {
		workloads = lists.With(workloads, backend.Workloads...)
	}
	return workloads
}
