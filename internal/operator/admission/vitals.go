package admission

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// vitalWrite is how one is made on this cluster.
type vitalWrite struct {
	webhooks.Vital
	name string
	// creates is what is posted, and replaces what is put, less its apiVersion. With neither, the object is patched.
	creates, replaces map[string]any
}

// vitalWrites are for objects that the cluster has. A kind of which it has none is left out.
func vitalWrites(ctx context.Context, client *kube.Client) ([]vitalWrite, error) {
	const system = metav1.NamespaceSystem
	pods, podsErr := client.CoreV1().Pods(system).List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Running"})
	node, nodeErr := firstOf(ctx, client, objects.Nodes, "")
	slice, sliceErr := firstOf(ctx, client, webhooks.ServiceEndpoints.Resource, system)
	serverLease, leaseErr := firstOf(ctx, client, webhooks.LeaseRenewal.Resource, system)
	if err := cmp.Or(podsErr, nodeErr, sliceErr, leaseErr); err != nil {
		return nil, err
	}
	var pod objects.Ref
	// A static pod is bound by nobody.
	if index := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Annotations[corev1.MirrorPodAnnotationKey] == "" }); index >= 0 {
		pod, node.Name = objects.PodRef(&pods.Items[index]), pods.Items[index].Spec.NodeName
	}
	const manager = "kube-controller-manager"
	all := []vitalWrite{
		{Vital: webhooks.Heartbeat, name: node.Name},
		{Vital: webhooks.NodeStatus, name: node.Name},
		{Vital: webhooks.NodeRegistration, name: node.Name, creates: map[string]any{"kind": "Node", "metadata": map[string]any{"name": node.Name}}},
		{Vital: webhooks.NodeTaints, name: node.Name},
		{Vital: webhooks.LeaseRenewal, name: serverLease.Name},
		{
			Vital: webhooks.Election, name: manager,
			creates: map[string]any{"kind": "Lease", "metadata": map[string]any{"name": manager}},
		},
		{
			Vital: webhooks.Scheduling, name: pod.Name,
			creates: map[string]any{"kind": "Binding", "metadata": map[string]any{"name": pod.Name}, "target": map[string]any{"kind": "Node", "name": node.Name}},
		},
		{Vital: webhooks.PodStatus, name: pod.Name},
		{
			Vital: webhooks.ServiceEndpoints, name: slice.Name,
			replaces: map[string]any{"kind": "EndpointSlice", "metadata": map[string]any{"name": slice.Name}, "addressType": "IPv4"},
		},
		{
			Vital: webhooks.TokenReview, name: node.Name,
			creates: map[string]any{"kind": "TokenReview", "spec": map[string]any{"token": "hookproof"}},
		},
		{
			Vital: webhooks.AccessReview, name: node.Name,
			creates: map[string]any{"kind": "SubjectAccessReview", "spec": map[string]any{"user": "hookproof", "nonResourceAttributes": map[string]any{"path": "/", "verb": "get"}}},
		},
	}
	for i := range all {
		all[i].Vital = all[i].OnNode(node.Name)
	}
	return slices.DeleteFunc(all, func(write vitalWrite) bool { return write.name == "" }), nil
}

// firstOf returns a Ref with no name if there is no such object.
func firstOf(ctx context.Context, client *kube.Client, resource schema.GroupVersionResource, namespace string) (objects.Ref, error) {
	ref := objects.Ref{Resource: resource, Namespace: namespace}
	list, err := client.Metadata.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{Limit: 1})
	if err == nil && len(list.Items) > 0 {
		ref.Name = list.Items[0].Name
	}
	return ref, err
}

// TryVitalWrites makes dry runs of what the control plane and a kubelet write, under their names.
func TryVitalWrites(ctx context.Context, client *kube.Client, entries webhooks.Entries) (tried []check.VitalWrite, err error) {
	writes, err := vitalWrites(ctx, client)
	if err != nil {
		return nil, err
	}
	namespaces, err := namespaceLabels(ctx, client)
	if err != nil {
		return nil, err
	}
	for _, write := range writes {
		request := write.Request(namespaces[write.Namespace])
		failOpen := entries.Where(func(entry webhooks.Entry) bool {
			return entry.FailsOpen() && entry.Match(request) >= webhooks.OtherLabels
		})
		vital := check.VitalWrite{What: write.What, Timeout: write.Timeout}
		vital.FailedOpen, err = failedOpenDuring(ctx, client, failOpen, func() (err error) {
			vital.Outcome, err = tryVitalWrite(ctx, client, write)
			return err
		})
		if err != nil {
			return nil, err
		}
		tried = append(tried, vital)
	}
	return tried, nil
}

// failedOpenDuring returns those of the entries that the API server tried to call for a write. It counts other
// clients' calls too, so the write is repeated, and what an interval without it brings is taken off.
func failedOpenDuring(ctx context.Context, client *kube.Client, entries webhooks.Entries, write func() error) (webhooks.Entries, error) {
	if len(entries) == 0 {
		return nil, write()
	}
	idle, idleErr := observe.Coverage(ctx, client)
	before, err := observe.Coverage(ctx, client)
	err = cmp.Or(idleErr, err)
	for i := 0; err == nil && i < repeats; i++ {
		err = write()
	}
	if err != nil {
		return nil, err
	}
	after, err := observe.Coverage(ctx, client)
	return entries.Where(func(entry webhooks.Entry) bool {
		alone := webhooks.Entries{entry}
		return isOwnDoing(after.Since(before).HiddenFailures(alone), before.Since(idle).HiddenFailures(alone))
	}), err
}

// repeats is how often a write is made, so that its calls stand out from other clients'.
const repeats = 20

// isOwnDoing judges the rise in an entry's failed calls during the repeats, against the rise in an interval without them.
func isOwnDoing(rise, idleRise int) bool { return rise >= repeats && rise-idleRise >= repeats/2 }

func tryVitalWrite(ctx context.Context, client *kube.Client, write vitalWrite) (cases.Outcome, error) {
	client, err := client.As(write.User.Name, write.User.Groups...)
	if err != nil {
		return cases.Outcome{}, err
	}
	dryRun, subresource := []string{metav1.DryRunAll}, strings.Fields(write.Subresource)
	sent := func(fields map[string]any) *unstructured.Unstructured {
		object := &unstructured.Unstructured{Object: fields}
		object.SetAPIVersion(write.Resource.GroupVersion().String())
		return object
	}
	switch api := client.At(objects.Ref{Resource: write.Resource, Namespace: write.Namespace}); {
	case write.creates != nil:
		_, err = api.Create(ctx, sent(write.creates), metav1.CreateOptions{DryRun: dryRun}, subresource...)
	case write.replaces != nil:
		_, err = api.Update(ctx, sent(write.replaces), metav1.UpdateOptions{DryRun: dryRun})
	default:
		_, err = api.Patch(ctx, write.name, types.MergePatchType, []byte("{}"), metav1.PatchOptions{DryRun: dryRun}, subresource...)
	}
	return outcomeOfWrite(err)
}

// outcomeOfWrite returns an error only if the write got no hearing.
func outcomeOfWrite(err error) (cases.Outcome, error) {
	var refusal *apierrors.StatusError
	switch {
	case err == nil, apierrors.IsAlreadyExists(err), apierrors.IsConflict(err): // storage is asked after admission
		return cases.Outcome{Verdict: cases.Accepted}, nil
	case errors.As(err, &refusal):
		return cases.Classify(refusal.ErrStatus.Message), nil
	}
	return cases.Outcome{}, err
}
