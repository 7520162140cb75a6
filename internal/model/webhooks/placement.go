package webhooks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Placement says whether a workload's pods can share a node. The zero value is for those that can.
type Placement struct {
	// ByPort and ByAffinity are the two things that keep them apart.
	ByPort, ByAffinity bool
	// maxUnavailable is nil unless a new pod may have to find a node while all the old ones run.
	maxUnavailable *intstr.IntOrString
}

// PlacementOf takes a strategy for a Deployment alone. The other workloads end a pod before they replace it.
func PlacementOf(template corev1.PodTemplateSpec, strategy *appsv1.DeploymentStrategy) Placement {
	terms := slices.DeleteFunc(antiAffinity(template.Spec), func(term corev1.PodAffinityTerm) bool { return !repels(term, template.Labels) })
	p := Placement{ByPort: template.Spec.HostNetwork || len(hostPorts(template.Spec)) > 0, ByAffinity: len(terms) > 0}
	repelsSuccessor := p.ByPort || slices.ContainsFunc(terms, func(term corev1.PodAffinityTerm) bool {
		return !slices.Contains(term.MatchLabelKeys, appsv1.DefaultDeploymentUniqueLabelKey)
	})
	if strategy == nil || strategy.Type == appsv1.RecreateDeploymentStrategyType || !repelsSuccessor {
		return p
	}
	rolling := cmp.Or(strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{})
	usual := new(intstr.FromString("25%"))
	// With no surge, Kubernetes lets one pod be unavailable whatever the other setting says.
	if surge, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(rolling.MaxSurge, usual), 100, true); surge > 0 {
		p.maxUnavailable = cmp.Or(rolling.MaxUnavailable, usual)
	}
	return p
}

// antiAffinity lists the required terms that are about nodes. A kind node is in no zone, so the others do not bind there.
func antiAffinity(spec corev1.PodSpec) []corev1.PodAffinityTerm {
	if spec.Affinity == nil || spec.Affinity.PodAntiAffinity == nil {
		return nil
	}
	terms := slices.Clone(spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	return slices.DeleteFunc(terms, func(term corev1.PodAffinityTerm) bool { return term.TopologyKey != corev1.LabelHostname })
}

func repels(term corev1.PodAffinityTerm, podLabels map[string]string) bool {
	return term.LabelSelector != nil && selects(term.LabelSelector, podLabels)
}

func hostPorts(spec corev1.PodSpec) (ports []int32) {
	for _, container := range spec.Containers {
		for _, port := range container.Ports {
			if port.HostPort != 0 {
				ports = append(ports, port.HostPort)
			}
		}
	}
	return ports
}

// NodesToRun is how many nodes so many replicas need.
func (p Placement) NodesToRun(replicas int32) int {
	if p.ByPort || p.ByAffinity {
		return max(int(replicas), 1)
	}
	return 1
}

// NodesToRoll is how many a rollout of them needs.
func (p Placement) NodesToRoll(replicas int32) int {
	if p.maxUnavailable == nil {
		return p.NodesToRun(replicas)
	}
	if unavailable, _ := intstr.GetScaledValueFromIntOrPercent(p.maxUnavailable, int(replicas), false); unavailable > 0 {
		return p.NodesToRun(replicas)
	}
	return int(replicas) + 1
}

// TooFewNodes says that pods which cannot share a node do not fit. It is no fault of the operator.
type TooFewNodes struct {
	// For is what needs them, such as "3 replicas of deployments/manager".
	For    string
	Needed int
	ByPort bool
}

func (t TooFewNodes) Error() string {
	reason := "required anti-affinity"
	if t.ByPort {
		reason = "a port of the host"
	}
	return fmt.Sprintf("it takes %d nodes for %s, since %s keeps the pods apart; set `nodes: %d` in the scenario", t.Needed, t.For, reason, t.Needed)
}

// NodesToInstall returns the largest need among a package's workloads, at their shipped replicas.
func NodesToInstall(shipped []*unstructured.Unstructured) TooFewNodes {
	largest := TooFewNodes{Needed: 1}
	for _, object := range shipped {
		for _, fields := range replicatedIn(object) {
			workload, err := objects.As[objects.Templated](&unstructured.Unstructured{Object: fields})
			if err != nil {
				continue // a malformed one is for the install to find
			}
			placement := PlacementOf(workload.Spec.Template, nil)
			replicas := *cmp.Or(workload.Spec.Replicas, new(int32(1)))
			if needed := placement.NodesToRun(replicas); needed > largest.Needed {
				largest = TooFewNodes{For: "the replicas of " + cmp.Or(objects.TextAt(fields, "name"), object.GetName()), Needed: needed, ByPort: placement.ByPort}
			}
		}
	}
	return largest
}

// replicatedIn returns a Deployment or a StatefulSet itself, and the deployments of a CSV.
func replicatedIn(object *unstructured.Unstructured) []map[string]any {
	switch object.GetKind() {
	case "Deployment", "StatefulSet":
		return []map[string]any{object.Object}
	case "ClusterServiceVersion":
		return objects.ItemsAt(object.Object, "spec", "install", "spec", "deployments")
	}
	return nil
}

// awaitsItsTurn reports whether a pod's rollout is under way: another of its pods has a node, and an old one has yet to go.
func awaitsItsTurn(pod *corev1.Pod, pods []*corev1.Pod) bool {
	isPlacedTwin := func(other *corev1.Pod) bool {
		return other.GenerateName == pod.GenerateName && other.Spec.NodeName != ""
	}
	isOld := func(other *corev1.Pod) bool { return isOfAnotherRollout(pod, other) }
	return slices.ContainsFunc(pods, isPlacedTwin) && slices.ContainsFunc(pods, isOld)
}

// HostPortAdvice is the remedy for a rollout that waits for its predecessor's port.
const HostPortAdvice = "Give a Deployment that uses a port of the host the strategy Recreate, or a maxUnavailable of 1."

// crowdedOut returns why the operator's own pods keep an unschedulable one from every node, or nil if they do not.
func crowdedOut(pod *corev1.Pod, pods []*corev1.Pod, schedulerSays string) error {
	byPort := strings.Contains(schedulerSays, "free ports")
	if !byPort && !strings.Contains(schedulerSays, "anti-affinity") {
		return nil
	}
	var rivals []*corev1.Pod
	for _, other := range pods {
		port := sharedPort(pod, other)
		isRepelled := slices.ContainsFunc(antiAffinity(pod.Spec), func(term corev1.PodAffinityTerm) bool { return repels(term, other.Labels) })
		if other.UID == pod.UID || other.DeletionTimestamp != nil || port == 0 && !isRepelled {
			continue
		}
		if byPort && port != 0 && other.Spec.NodeName != "" && isOfAnotherRollout(pod, other) {
			err := assert.Wanted("the new pod "+pod.Name+" to find a node", "its host port %d held by the old pod %s, which goes only once the new one is Ready", port, other.Name)
			return remedy.With(err, HostPortAdvice)
		}
		rivals = append(rivals, other)
	}
	if len(rivals) == 0 {
		return nil
	}
	return TooFewNodes{For: "pod " + pod.Name + " and those that it must avoid", Needed: len(rivals) + 1, ByPort: byPort}
}

func sharedPort(a, b *corev1.Pod) int32 {
	return lists.First(hostPorts(a.Spec), func(port int32) bool { return slices.Contains(hostPorts(b.Spec), port) })
}

// isOfAnotherRollout goes by the names that a Deployment gives: its own, and the hash of the template.
func isOfAnotherRollout(a, b *corev1.Pod) bool {
	hash := func(pod *corev1.Pod) string { return pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] }
	deployment := func(pod *corev1.Pod) string { return strings.TrimSuffix(pod.GenerateName, hash(pod)+"-") }
	return hash(a) != hash(b) && a.Namespace == b.Namespace && deployment(a) == deployment(b)
}
