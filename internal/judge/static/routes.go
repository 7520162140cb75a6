package static

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/pkg/assert"
)

const registered = "webhooks-registered"

var aboutWebhooks = regexp.MustCompile(`(?i)webhook|admission`)

func (j *judge) webhookServices() []*corev1.Service {
	return lists.Where(j.Services, func(service *corev1.Service) bool { return aboutWebhooks.MatchString(service.Name) })
}

// presumeBackends follows the Services that look like a webhook's, where the operator registers its entries itself.
func (j *judge) presumeBackends() {
	if len(j.Entries) > 0 || !j.MayRegister() {
		return
	}
	for _, service := range j.webhookServices() {
		ports := service.Spec.Ports
		if len(ports) > 1 {
			ports = lists.Where(ports, func(port corev1.ServicePort) bool { return port.Port == 443 || aboutWebhooks.MatchString(port.Name) })
		}
		if len(ports) == 1 && !strings.Contains(service.Name+ports[0].Name, "metrics") {
			j.Presume(webhooks.Endpoint{Namespace: service.Namespace, Name: service.Name, Port: ports[0].Port})
		}
	}
}

// registered is about entries that the package lacks, or whose rules come later.
func (j *judge) registered() {
	admission := j.Entries.OfType(webhooks.Validating, webhooks.Mutating)
	switch {
	case j.MayRegister() && len(admission) == 0:
		j.unseen(registered, nil, "the package has no admission entry, and its pods may register some themselves; those were not judged")
	case j.MayRegister():
		j.unseen(registered, nil, "its pods may register further entries, or change these; only those of the package were judged")
	case len(j.Entries) > 0:
	case len(j.AdmissionPolicies.InUse()) > 0:
		if services := j.webhookServices(); len(services) > 0 {
			j.unseen(registered, nil, "the package has only admission policies; whether a webhook is meant to lead to Service %s was not judged", services[0].Name)
		}
	case len(j.Workloads) > 0 && (j.Scenario != nil || len(j.webhookServices()) > 0):
		j.fault(registered, nil, assert.Wanted("at least one webhook", "none in the package, and no pod that may register one"),
			"Include the webhook configuration in this install path, or have the operator register it.")
	default:
		j.unseen(registered, nil, "the package has no webhook entry, so nothing was judged; if a value turns them on, give it with --set")
	}
	for _, policy := range j.AdmissionPolicies.Where(j.AdmissionPolicies.InUse().Lacks) {
		j.unseen(registered, j.HolderOf(policy), "no binding in the package enforces %s, so it was not judged", policy)
	}
	if bare := admission.Where(func(entry webhooks.Entry) bool { return len(entry.Rules) == 0 }); len(bare) > 0 {
		j.unseen(registered, j.HolderOf(bare[0]), "the package has no rules for %s; those that the operator adds were not judged", some(bare))
	}
	for _, entry := range j.Entries {
		if _, inCluster := entry.Endpoint(); !inCluster {
			j.unseen(registered, j.HolderOf(entry), "%s leads to a URL or an APIService, which was not followed", entry)
		}
	}
}

func (j *judge) routes() {
	for _, backend := range j.Backends {
		holder, service := j.HolderOf(backend.Entries[0]), j.Find("Service", backend.Namespace, backend.Name)
		broken := webhooks.Walk(backend.Backend, j.Now).First(webhooks.Route)
		switch {
		case backend.Service == nil && j.mayMakeService(backend):
			j.unseen(registered, holder, "%s is not in the package, so what stands behind it was not judged", backend)
		case backend.Outside, backend.Exposed != nil && len(backend.Service.Spec.Selector) == 0:
			j.unseen(registered, service, "%s selects no pods, so what stands behind it was not judged", backend)
		case backend.Exposed == nil:
			j.add(Fault, registered, holder, fmt.Errorf("%s: %w", some(backend.Entries), broken))
		case len(j.Workloads) == 0:
			j.unseen(registered, service, "the pods of %s are not in the package, and were not judged", backend)
		case broken != nil:
			j.add(Fault, registered, service, broken)
		case !slices.ContainsFunc(backend.Workloads, func(workload *inventory.Workload) bool { return workload.Replicas > 0 }):
			j.fault(registered, backend.Workloads[0].Object, assert.Wanted("a pod behind "+backend.String(), "0 replicas"), "Ship at least one replica.")
		default:
			j.add(Fault, "served-chain-trusted", service, webhooks.HasClusterIP(backend.Backend))
			j.targetPorts(backend)
		}
	}
}

// mayMakeService goes by more than rights, since most operators may create Services for what they run.
// One whose package has a Service for webhooks does not make another.
func (j *judge) mayMakeService(backend *inventory.Backend) bool {
	isCalled := func(other *inventory.Backend) bool { return other.Service != nil }
	isNamesake := func(service *corev1.Service) bool { return service.Name == backend.Name }
	shipsOne := len(j.webhookServices()) > 0 || slices.ContainsFunc(j.Backends, isCalled) || slices.ContainsFunc(j.Services, isNamesake)
	return !shipsOne && j.SomeMay(inventory.Create, objects.Ref{Resource: objects.Services, Namespace: backend.Namespace})
}

// targetPorts is for a port that is given by number. A container need not declare it, so only other signs count.
func (j *judge) targetPorts(backend *inventory.Backend) {
	const check = "served-chain-trusted"
	service := j.Find("Service", backend.Namespace, backend.Name)
	var strangers []int // the servers that show no sign of their port
	for i, server := range backend.Servers {
		if server.Container == nil && !backend.Workloads[i].Mentions(strconv.Itoa(int(server.Port))) {
			strangers = append(strangers, i)
		}
	}
	for _, i := range strangers {
		workload, port := backend.Workloads[i], backend.Servers[i].Port
		wanted := fmt.Sprintf("%s to listen on %d, the targetPort of %s", workload, port, backend)
		switch unused := j.unusedWebhookPort(workload); {
		case len(strangers) < len(backend.Servers):
			j.risk(check, service, assert.Wanted(wanted, "no sign of that port, though the selector matches its pods too"),
				"Add a label to the selector that only the webhook's pods have.")
		case unused != nil:
			j.fault(check, service, assert.Wanted(wanted, "its port %q at %d, to which no Service leads", unused.Name, unused.ContainerPort),
				"Make the Service's targetPort the port on which the webhook server listens.")
		default:
			j.unseen(check, service, "%s does not declare the port %d, so whether it listens there was not judged", workload, port)
		}
	}
}

// unusedWebhookPort returns a port that is declared for webhooks and that no Service of the pod leads to, or nil.
func (j *judge) unusedWebhookPort(workload *inventory.Workload) *corev1.ContainerPort {
	var used []int32
	for _, service := range j.Services {
		for _, port := range service.Spec.Ports {
			if target, _ := objects.TargetPort(port, workload.Pod); objects.Selects(service, workload.Pod.Labels) {
				used = append(used, cmp.Or(target, port.Port))
			}
		}
	}
	for _, container := range workload.Pod.Spec.Containers {
		for _, port := range container.Ports {
			// 9443 is controller-runtime's.
			isForWebhooks := aboutWebhooks.MatchString(port.Name) || port.ContainerPort == 9443
			if isForWebhooks && !slices.Contains(used, port.ContainerPort) {
				return &port
			}
		}
	}
	return nil
}

// turnedOff is all that applies to a scenario with no webhooks.
func (j *judge) turnedOff() {
	const check = "disabled-cleanly"
	const advice = "Put the volume, the server and the registration behind the same switch."
	if len(j.Entries) > 0 {
		j.fault(check, j.HolderOf(j.Entries[0]), assert.Wanted("no webhook entry", "%s", some(j.Entries)), advice)
	}
	for _, workload := range j.Workloads {
		for _, secret := range workload.Needs() {
			if len(j.makersOf(workload, secret)) == 0 {
				j.fault(check, workload.Object, neverMade(workload, secret), advice)
			}
		}
	}
	j.unseen(check, nil, "whether the operator runs without its webhooks was not judged")
}
