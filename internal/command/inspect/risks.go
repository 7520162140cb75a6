package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/static"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
)

// Risk is a weakness of a webhook that may well work today.
type Risk struct {
	// Check is the id of the one that is about it.
	Check   string `json:"check"`
	Object  string `json:"object"`
	Message string `json:"message"`
	// Due is set for a certificate with fewer days left than were asked for.
	Due bool `json:"due,omitempty"`
}

// HasDue reports whether some certificate is.
func (a Audit) HasDue() bool {
	return slices.ContainsFunc(a.Risks, func(risk Risk) bool { return risk.Due })
}

// soon is the number of days below which a certificate is listed in any case.
const soon = 30

func (in *inspection) addExpiries() {
	for _, finding := range in.Entries {
		if days := finding.DaysLeft; days != nil && *days < max(soon, in.MinDays) && finding.Status != Broken {
			in.Risks = append(in.Risks, Risk{
				Check: "expiry-renewed", Object: finding.Type + " entry " + finding.Name, Due: *days < in.MinDays,
				Message: "a certificate that it depends on runs out in less than " + check.Count(*days+1, "day", "days"),
			})
		}
	}
}

// aroundWebhooks are read in each namespace that an entry leads to.
var aroundWebhooks = []schema.GroupVersionResource{
	objects.Services, objects.Deployments, objects.StatefulSets, objects.DaemonSets, objects.Pods,
	policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"), networkingv1.SchemeGroupVersion.WithResource("networkpolicies"),
}

// addRisks has the rules of lint judge the cluster's own objects.
func (in *inspection) addRisks(ctx context.Context) {
	all := slices.Clone(in.survey.Holders)
	namespaces := sets.New(lists.Map(webhooks.Group(in.entries), func(backend *webhooks.Backend) string { return backend.Namespace })...)
	for _, resource := range aroundWebhooks {
		var unread []string
		var cause error
		for _, namespace := range sets.List(namespaces) {
			found, err := in.list(ctx, resource, namespace)
			all = append(all, found...)
			if err != nil {
				unread, cause = append(unread, namespace), err
			}
		}
		if cause != nil {
			in.leaveOut("the risks that show in the %s of %s: %v", resource.Resource, strings.Join(unread, ", "), cause)
		}
	}
	// Without the namespaces' labels, a selector that spares one would look as if it did not.
	needLabels := []string{"cold-start-recovers", "spares-control-plane"}
	labelled, labelsErr := in.list(ctx, objects.Namespaces, "")
	if labelsErr != nil {
		in.leaveOut("the risks of %s: %v", strings.Join(needLabels, " and "), labelsErr)
	}
	running, err := inventory.Read(inventory.Source{Objects: append(withoutTemplatedPods(all), labelled...)})
	if err != nil {
		in.leaveOut("the risks: %v", err)
		return
	}
	for _, finding := range static.Risks(running, time.Now()) {
		id, _, _ := strings.Cut(finding.Check, "/")
		if errors.Is(finding.Err, webhooks.ErrUndecided) {
			in.leaveOut("the risks of %s: %v", id, finding.Err)
		}
		if finding.Certainty != static.Unseen && (labelsErr == nil || !slices.Contains(needLabels, id)) {
			// A run needs the object's name in the message. Here it has a field of its own.
			object := describe(finding.Object)
			message := strings.TrimPrefix(finding.Err.Error(), object+": ")
			in.Risks = append(in.Risks, Risk{Check: id, Object: object, Message: redact.Text(message)})
		}
	}
}

func (in *inspection) list(ctx context.Context, resource schema.GroupVersionResource, namespace string) (found []*unstructured.Unstructured, err error) {
	list, err := in.survey.Client.Dynamic.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for i := range list.Items {
		found = append(found, &list.Items[i])
	}
	return found, nil
}

// withoutTemplatedPods leaves out the pods for which a workload's template stands.
func withoutTemplatedPods(all []*unstructured.Unstructured) []*unstructured.Unstructured {
	templates := map[string][]labels.Selector{}
	for _, object := range all {
		if set, _, _ := unstructured.NestedStringMap(object.Object, "spec", "selector", "matchLabels"); len(set) > 0 && object.GetAPIVersion() == "apps/v1" {
			templates[object.GetNamespace()] = append(templates[object.GetNamespace()], labels.SelectorFromSet(set))
		}
	}
	return slices.DeleteFunc(all, func(object *unstructured.Unstructured) bool {
		selects := func(selector labels.Selector) bool { return selector.Matches(labels.Set(object.GetLabels())) }
		return object.GetKind() == "Pod" && slices.ContainsFunc(templates[object.GetNamespace()], selects)
	})
}

func describe(object *unstructured.Unstructured) string {
	return fmt.Sprintf("%s %s", object.GetKind(), strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/"))
}
