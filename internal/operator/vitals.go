package operator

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

	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/webhooks"
)

// identity is a user and their groups. An entry's matchConditions may go by either.
type identity []string

func controller(name string) identity {
	return identity{"system:serviceaccount:kube-system:" + name, "system:serviceaccounts", "system:serviceaccounts:kube-system"}
}

// vitalWrite is how one is made on this cluster.
type vitalWrite struct {
	webhooks.Vital
	by   identity
	name string
	// creates is what is posted, and replaces what is put, less its apiVersion. With neither, the object is patched.
	creates, replaces map[string]any
}

// vitalWrites are for objects that the cluster has. A kind of which it has none is left out.
func (o *Operator) vitalWrites(ctx context.Context) ([]vitalWrite, error) {
	const system = metav1.NamespaceSystem
	pods, podsErr := o.client.CoreV1().Pods(system).List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Running"})
	node, nodeErr := o.firstOf(ctx, nodes, "")
	slice, sliceErr := o.firstOf(ctx, webhooks.ServiceEndpoints.Resource, system)
	serverLease, leaseErr := o.firstOf(ctx, webhooks.LeaseRenewal.Resource, system)
	if err := cmp.Or(podsErr, nodeErr, sliceErr, leaseErr); err != nil {
		return nil, err
	}
	var pod objects.Ref
	// A static pod is bound by nobody.
	if index := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Annotations[corev1.MirrorPodAnnotationKey] == "" }); index >= 0 {
		pod, node.Name = objects.PodRef(&pods.Items[index]), pods.Items[index].Spec.NodeName
	}
	kubelet := identity{"system:node:" + node.Name, "system:nodes"}
	const manager = "kube-controller-manager"
	all := []vitalWrite{
		{Vital: webhooks.Heartbeat, by: kubelet, name: node.Name},
		{Vital: webhooks.NodeStatus, by: kubelet, name: node.Name},
		{Vital: webhooks.NodeRegistration, by: kubelet, name: node.Name, creates: map[string]any{"kind": "Node", "metadata": map[string]any{"name": node.Name}}},
		{Vital: webhooks.NodeTaints, by: controller("node-controller"), name: node.Name},
		{Vital: webhooks.LeaseRenewal, by: identity{"system:apiserver", "system:masters"}, name: serverLease.Name},
		{
			Vital: webhooks.Election, by: identity{"system:" + manager}, name: manager,
			creates: map[string]any{"kind": "Lease", "metadata": map[string]any{"name": manager}},
		},
		{
			Vital: webhooks.Scheduling, by: identity{"system:kube-scheduler"}, name: pod.Name,
			creates: map[string]any{"kind": "Binding", "metadata": map[string]any{"name": pod.Name}, "target": map[string]any{"kind": "Node", "name": node.Name}},
		},
		{Vital: webhooks.PodStatus, by: kubelet, name: pod.Name},
		{
			Vital: webhooks.ServiceEndpoints, by: controller("endpointslice-controller"), name: slice.Name,
			replaces: map[string]any{"kind": "EndpointSlice", "metadata": map[string]any{"name": slice.Name}, "addressType": "IPv4"},
		},
		{
			Vital: webhooks.TokenReview, by: kubelet, name: node.Name,
			creates: map[string]any{"kind": "TokenReview", "spec": map[string]any{"token": "hookproof"}},
		},
		{
			Vital: webhooks.AccessReview, by: kubelet, name: node.Name,
			creates: map[string]any{"kind": "SubjectAccessReview", "spec": map[string]any{"user": "hookproof", "nonResourceAttributes": map[string]any{"path": "/", "verb": "get"}}},
		},
	}
	return slices.DeleteFunc(all, func(write vitalWrite) bool { return write.name == "" }), nil
}

// firstOf returns a Ref with no name if there is no such object.
func (o *Operator) firstOf(ctx context.Context, resource schema.GroupVersionResource, namespace string) (objects.Ref, error) {
	ref := objects.Ref{Resource: resource, Namespace: namespace}
	list, err := o.client.Metadata.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{Limit: 1})
	if err == nil && len(list.Items) > 0 {
		ref.Name = list.Items[0].Name
	}
	return ref, err
}

func (o *Operator) tryVitalWrites(ctx context.Context, record *check.Record) error {
	writes, err := o.vitalWrites(ctx)
	if err != nil {
		return err
	}
	namespaces, err := o.namespaceLabels(ctx)
	if err != nil {
		return err
	}
	for _, write := range writes {
		request := write.Request(namespaces[write.Namespace])
		failOpen := record.Start.Entries.Where(func(entry webhooks.Entry) bool {
			return entry.FailsOpen() && entry.Match(request) >= webhooks.OtherLabels
		})
		vital := check.VitalWrite{What: write.What, Timeout: write.Timeout}
		vital.FailedOpen, err = o.failedOpenDuring(ctx, failOpen, func() (err error) {
			vital.Outcome, err = o.tryVitalWrite(ctx, write)
			return err
		})
		if err != nil {
			return err
		}
		record.VitalWrites = append(record.VitalWrites, vital)
	}
	return nil
}

// failedOpenDuring returns those of the entries that the API server tried to call for a write. It counts other
// clients' calls too, so the write is repeated, and what an interval without it brings is taken off.
func (o *Operator) failedOpenDuring(ctx context.Context, entries webhooks.Entries, write func() error) (webhooks.Entries, error) {
	const repeats = 20
	if len(entries) == 0 {
		return nil, write()
	}
	idle, idleErr := o.Coverage(ctx)
	before, err := o.Coverage(ctx)
	err = cmp.Or(idleErr, err)
	for i := 0; err == nil && i < repeats; i++ {
		err = write()
	}
	if err != nil {
		return nil, err
	}
	after, err := o.Coverage(ctx)
	return entries.Where(func(entry webhooks.Entry) bool {
		alone := webhooks.Entries{entry}
		rise, others := after.Since(before).HiddenFailures(alone), before.Since(idle).HiddenFailures(alone)
		return rise >= repeats && rise-others >= repeats/2
	}), err
}

func (o *Operator) tryVitalWrite(ctx context.Context, write vitalWrite) (cases.Outcome, error) {
	client, err := o.client.As(write.by[0], write.by[1:]...)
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
	var refusal *apierrors.StatusError
	switch {
	case err == nil, apierrors.IsAlreadyExists(err), apierrors.IsConflict(err): // storage is asked after admission
		return cases.Outcome{Verdict: cases.Accepted}, nil
	case errors.As(err, &refusal):
		return cases.Classify(refusal.ErrStatus.Message), nil
	}
	return cases.Outcome{}, err
}
