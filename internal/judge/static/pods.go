package static

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/pkg/assert"
)

// readiness finds pods that are Ready as soon as they run. Whether they then lose the race of ready-implies-serving is not known.
func (j *judge) readiness() {
	hasProbe := func(container corev1.Container) bool {
		return container.ReadinessProbe != nil || container.StartupProbe != nil
	}
	for _, backend := range j.Backends {
		for _, workload := range backend.Workloads {
			spec := workload.Pod.Spec
			if len(spec.ReadinessGates) > 0 || slices.ContainsFunc(slices.Concat(spec.InitContainers, spec.Containers), hasProbe) {
				continue
			}
			j.risk("unready-without-trust", workload.Object,
				assert.Wanted("a readiness probe", "none, so a pod is Ready before it serves; a run may fail ready-implies-serving too"),
				"Add a readiness probe that fails until the webhook server listens with a certificate that the caBundle trusts.")
		}
	}
}

func (j *judge) rollouts() {
	for _, workload := range j.Serving() {
		placement := webhooks.PlacementOf(corev1.PodTemplateSpec{ObjectMeta: workload.Pod.ObjectMeta, Spec: workload.Pod.Spec}, workload.Strategy)
		if placement.ByPort && placement.NodesToRoll(workload.Replicas) > placement.NodesToRun(workload.Replicas) {
			err := assert.Wanted("a rollout that needs no spare node", "a port of the host, which an old pod holds until the new one is Ready")
			j.fault("rollout-completes/one", workload.Object, err, webhooks.HostPortAdvice)
		}
	}
}

func (j *judge) budgets() {
	const check = "drain-completes"
	for _, workload := range j.Serving() {
		// A drain leaves a DaemonSet's pods alone.
		if workload.Object.GetKind() == "DaemonSet" {
			continue
		}
		budgets := lists.Where(j.Budgets, func(budget *policyv1.PodDisruptionBudget) bool { return guards(budget, workload) })
		if len(budgets) == 0 {
			continue
		}
		object, wanted := j.Find("PodDisruptionBudget", budgets[0].Namespace, budgets[0].Name), fmt.Sprintf("a pod of %s to be evictable", workload)
		if len(budgets) > 1 {
			j.fault(check, object, assert.Wanted(wanted, "the budgets %s and %s, and an eviction takes one at most", budgets[0].Name, budgets[1].Name),
				"Have one budget select each pod.")
			continue
		}
		var pods int32
		for _, guarded := range j.Workloads {
			if guards(budgets[0], guarded) && !guarded.RunsOnce() {
				pods += guarded.Replicas
			}
		}
		if pods > 0 && disruptionsAllowed(budgets[0].Spec, int(pods)) <= 0 {
			j.add(Fault, check, object, assert.Wanted(wanted, "a budget that allows no disruption when all of its %d are healthy", pods))
		}
	}
}

func guards(budget *policyv1.PodDisruptionBudget, workload *inventory.Workload) bool {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	return err == nil && budget.Namespace == workload.Pod.Namespace && selector.Matches(labels.Set(workload.Pod.Labels))
}

// disruptionsAllowed follows the disruption controller, which rounds up, and allows none for a budget with no number.
func disruptionsAllowed(budget policyv1.PodDisruptionBudgetSpec, pods int) int {
	switch {
	case budget.MaxUnavailable != nil:
		allowed, _ := intstr.GetScaledValueFromIntOrPercent(budget.MaxUnavailable, pods, true)
		return allowed
	case budget.MinAvailable != nil:
		kept, _ := intstr.GetScaledValueFromIntOrPercent(budget.MinAvailable, pods, true)
		return pods - kept
	}
	return 0
}

func (j *judge) network() {
	const check = "network-admits"
	for _, backend := range j.Backends {
		for _, server := range backend.Servers {
			ingress := webhooks.IngressTo(server.Pod, server.Port, j.Policies)
			if len(ingress.Policies) == 0 {
				continue
			}
			policy := j.Find("NetworkPolicy", backend.Namespace, ingress.Policies[0])
			j.add(Fault, check, policy, ingress.Reaches(server))
			if !ingress.FromAnywhere && len(ingress.Ranges) > 0 {
				j.unseen(check, policy, "whether the API server's address is in %s was not judged", strings.Join(ingress.Ranges, " or "))
			}
		}
	}
}

func (j *judge) selectors() {
	for _, backend := range j.Backends {
		if backend.Service != nil && len(backend.Service.Spec.Selector) > 0 {
			service := j.Find("Service", backend.Namespace, backend.Name)
			j.add(Fault, "service-selects-own-pods", service, webhooks.SelectsOwnPods(backend.Backend))
			j.add(Fault, "service-selects-own-pods/jobs", service, webhooks.SelectsNoTask(backend.Backend, j.Objects, j.Namespace))
		}
	}
}
