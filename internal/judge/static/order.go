package static

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/pkg/assert"
)

// startOrder finds what an install needs before it can be there.
func (j *judge) startOrder() {
	for _, backend := range j.Backends {
		for _, workload := range backend.Workloads {
			for _, secret := range workload.Needs() {
				j.secretComesInTime(backend, workload, secret)
			}
		}
	}
	j.racesOwnWebhook()
}

func (j *judge) secretComesInTime(backend *inventory.Backend, workload *inventory.Workload, secret string) {
	found := j.pairs[backend]
	makers := j.makersOf(workload, secret)
	// The package makes a Secret for these pods, and they wait for one of another name.
	isMisnamed := found.owner != "" && found.owner != webhooks.OwnerOLM && !backend.Mounts(found.secret) && secret == guessSecret(backend)
	switch {
	case secret == found.secret && found.owner == webhooks.OwnerUser:
	case backend.ByOLM && (secret == backend.Name+"-cert" || secret == guessSecret(backend)): // OLM puts its own mount in that place
	case len(makers) == 0 && (j.Scenario != nil || isMisnamed):
		j.fault("installs", workload.Object, neverMade(workload, secret), "Have something make the Secret under this name before the pod starts, or mark the volume optional.")
	case len(makers) == 0:
		j.unseen("installs", workload.Object, "its pods need the Secret %s, which the package does not make", secret)
	case j.Applier != Kubectl && !slices.ContainsFunc(makers, func(maker *unstructured.Unstructured) bool { return !comesAfterReadiness(maker) }):
		err := assert.Wanted("the Secret "+secret+" before the pods start", "that only %s %s makes it, a post-install hook, which --wait runs once they are Ready", makers[0].GetKind(), makers[0].GetName())
		j.add(Fault, "installs-with-wait", makers[0], err)
	}
}

func neverMade(workload *inventory.Workload, secret string) error {
	return assert.Wanted(fmt.Sprintf("the Secret %s, without which %s cannot start", secret, workload), "nothing that can make it before then")
}

func comesAfterReadiness(object *unstructured.Unstructured) bool {
	hooks := annotation(object, objects.HookAnnotation)
	return strings.Contains(hooks, "post-install") && !strings.Contains(hooks, "pre-install")
}

// makersOf lists the objects that could bring about a Secret for a workload.
func (j *judge) makersOf(needy *inventory.Workload, secret string) []*unstructured.Unstructured {
	namespace := needy.Pod.Namespace
	if shipped := j.Find("Secret", namespace, secret); shipped != nil {
		return []*unstructured.Unstructured{shipped}
	}
	if makers := j.Asking(namespace, secret); len(makers) > 0 {
		return makers
	}
	able := lists.Where(j.Workloads, func(workload *inventory.Workload) bool {
		return !slices.Contains(workload.Needs(), secret) && j.May(workload, inventory.Create, objects.SecretRef(namespace, secret))
	})
	// Where a Job names it, the pods that run for good are taken not to make it. Any Job may, from a script.
	if slices.ContainsFunc(able, func(workload *inventory.Workload) bool { return workload.RunsOnce() && workload.Mentions(secret) }) {
		able = lists.Where(able, (*inventory.Workload).RunsOnce)
	}
	return lists.Map(able, func(workload *inventory.Workload) *unstructured.Unstructured { return workload.Object })
}

// racesOwnWebhook finds objects that are applied right after an entry which must admit them, before its pods can be up.
func (j *judge) racesOwnWebhook() {
	if j.Applier == OLM {
		return
	}
	resources := map[schema.GroupKind]*inventory.Definition{}
	for _, definition := range j.Definitions {
		resources[schema.GroupKind{Group: definition.Resource.Group, Kind: definition.Kind}] = definition
	}
	byHolder := map[*unstructured.Unstructured]webhooks.Entries{}
	for _, entry := range j.Entries.OfType(webhooks.Validating, webhooks.Mutating) {
		if !entry.FailsOpen() && len(entry.MatchConditions) == 0 {
			byHolder[j.HolderOf(entry)] = append(byHolder[j.HolderOf(entry)], entry)
		}
	}
	ordered := lists.Where(j.Objects, func(object *unstructured.Unstructured) bool { return annotation(object, objects.HookAnnotation) == "" })
	// Without --wait, Helm goes straight on to these. A Job among them may be there to wait.
	if later := lists.Where(j.Objects, comesAfterReadiness); !slices.ContainsFunc(later, func(object *unstructured.Unstructured) bool { return object.GetKind() == "Job" }) {
		ordered = append(ordered, later...)
	}
	var active webhooks.Entries
	for _, object := range ordered {
		active = append(active, byHolder[object]...)
		kind := object.GroupVersionKind()
		definition := resources[kind.GroupKind()]
		if definition == nil {
			continue
		}
		request := webhooks.Request{Operation: admissionv1.Create, Resource: definition.Resource.WithVersion(kind.Version), Labels: object.GetLabels()}
		if definition.Namespaced {
			request.Namespace = cmp.Or(object.GetNamespace(), j.Namespace)
			request.NamespaceLabels = j.LabelsOf(request.Namespace)
		}
		if selection := active.Select(request); selection.Reaches() {
			j.risk("installs", object, assert.Wanted("it to be applied once the webhook is up", "it right after %s, which must admit it", selection.Entries[0]),
				"Make the object after a hook Job that waits for the webhook, or in a second package.")
		}
	}
}
