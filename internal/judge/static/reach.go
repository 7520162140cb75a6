package static

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/pkg/assert"
)

const coldStartRecovers = "cold-start-recovers"

// coldStart finds the entries that keep out their own pods, or those of kube-system, while they are down.
func (j *judge) coldStart() {
	const check = coldStartRecovers
	for _, backend := range j.Backends {
		for _, entry := range backend.Entries {
			if entry.FailsOpen() {
				continue
			}
			for _, workload := range backend.Workloads {
				for _, request := range append(j.requestsToStart(workload.Pod, workload.Object.GetKind()), j.requestsToScale(workload)...) {
					if j.catches(check, entry, request) {
						j.blocksItself(entry, workload)
					}
				}
			}
		}
	}
	system := j.requestsToStart(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem}}, "Deployment")[0]
	for _, entry := range j.Entries {
		if !entry.FailsOpen() && j.catches(check, entry, system) {
			j.add(Fault, check, j.HolderOf(entry), keptOut(entry, "kube-system to take pods"))
		}
	}
}

// blocksItself is only a risk where the entry spares a namespace in which the package may be meant to run.
func (j *judge) blocksItself(entry webhooks.Entry, workload *inventory.Workload) {
	err := keptOut(entry, fmt.Sprintf("the pods of %s to start", workload))
	var spared []string
	for _, term := range cmp.Or(entry.NamespaceSelector, &metav1.LabelSelector{}).MatchExpressions {
		if term.Key == corev1.LabelMetadataName && term.Operator == metav1.LabelSelectorOpNotIn {
			spared = append(spared, lists.Where(term.Values, func(name string) bool { return !strings.HasPrefix(name, "kube-") })...)
		}
	}
	if !j.NamespaceIsMadeUp || workload.Pod.Namespace != j.Namespace || len(spared) == 0 {
		j.add(Fault, coldStartRecovers, j.HolderOf(entry), err)
		return
	}
	j.risk(coldStartRecovers, j.HolderOf(entry), fmt.Errorf("in any namespace but %s: %w", some(spared), err),
		"Leave the release's own namespace out too. If it is only ever installed in one of those, say so with --namespace.")
}

// podCreators are the users who create the pods of each kind of workload.
var podCreators = map[string]webhooks.User{
	"Deployment":  webhooks.Controller("replicaset"),
	"StatefulSet": webhooks.Controller("statefulset"),
	"DaemonSet":   webhooks.Controller("daemon-set"),
}

// requestsToStart are a pod's creation, its binding to a node, and the report that it is Ready.
func (j *judge) requestsToStart(pod *corev1.Pod, workloadKind string) []webhooks.Request {
	creation := webhooks.Request{
		Operation: admissionv1.Create, Resource: objects.Pods, Kind: "Pod", Labels: pod.Labels, User: podCreators[workloadKind],
		Namespace: pod.Namespace, NamespaceLabels: j.LabelsOf(pod.Namespace), NamespaceIsMadeUp: j.NamespaceIsMadeUp && pod.Namespace == j.Namespace,
	}
	binding, status := creation, creation
	binding.Resource.Resource, binding.Kind, binding.Labels = "pods/binding", "Binding", nil
	status.Resource.Resource, status.Operation, status.OldLabels = "pods/status", admissionv1.Update, pod.Labels
	binding.User, status.User = webhooks.Scheduling.User, webhooks.PodStatus.User
	return []webhooks.Request{creation, binding, status}
}

// requestsToScale is the update by which a Deployment gives its ReplicaSet pods.
func (j *judge) requestsToScale(workload *inventory.Workload) []webhooks.Request {
	if workload.Strategy == nil {
		return nil
	}
	update := j.requestsToStart(workload.Pod, "Deployment")[0]
	update.Kind, update.User = "ReplicaSet", webhooks.Controller("deployment")
	update.Resource, update.Operation, update.OldLabels = appsv1.SchemeGroupVersion.WithResource("replicasets"), admissionv1.Update, update.Labels
	return []webhooks.Request{update}
}

func keptOut(entry webhooks.Entry, what string) error {
	return assert.Wanted(what+" while the webhook is down", "that %s is called for that, and fails closed", entry)
}

// catches reports whether an entry is sure to be called for a request. It notes where that is left open.
func (j *judge) catches(check string, entry webhooks.Entry, request webhooks.Request) bool {
	if entry.Match(request) != webhooks.Selected {
		return false
	}
	switch met, err := entry.MeetsConditions(request); {
	case err != nil:
		j.unseen(check, j.HolderOf(entry), "%w", err)
	case !met:
	case request.Namespace != "" && j.mayBeLabelledOut(entry, request.Namespace):
		j.unseen(check, j.HolderOf(entry), "%s leaves out namespaces by a label, which the package's pods may set; whether they do was not judged", entry)
	default:
		return true
	}
	return false
}

// mayBeLabelledOut holds where a hook Job could give a namespace the label that keeps an entry away.
func (j *judge) mayBeLabelledOut(entry webhooks.Entry, namespace string) bool {
	if entry.NamespaceSelector == nil {
		return false
	}
	return slices.ContainsFunc(entry.NamespaceSelector.MatchExpressions, func(term metav1.LabelSelectorRequirement) bool {
		return term.Key != corev1.LabelMetadataName && slices.ContainsFunc(j.Workloads, func(workload *inventory.Workload) bool {
			return workload.RunsOnce() && workload.Mentions(term.Key) && workload.Mentions(namespace)
		})
	})
}

// controlPlane finds the entries that refuse or hold up what keeps a cluster alive.
func (j *judge) controlPlane() {
	const check = "spares-control-plane"
	for _, entry := range j.Entries.OfType(webhooks.Validating, webhooks.Mutating) {
		var refused []string
		var heldUp error
		for _, vital := range webhooks.Vitals {
			late := webhooks.FailsOpenInTime(entry, vital.What, vital.Timeout)
			if entry.FailsOpen() && (late == nil || heldUp != nil) || !j.catches(check, entry, vital.Request(j.LabelsOf(vital.Namespace))) {
				continue
			}
			if entry.FailsOpen() {
				heldUp = late
			} else {
				refused = append(refused, vital.What)
			}
		}
		j.add(Fault, check, j.HolderOf(entry), heldUp)
		if len(refused) > 0 {
			j.add(Fault, check, j.HolderOf(entry), keptOut(entry, some(refused)+" to go through"))
		}
	}
}
