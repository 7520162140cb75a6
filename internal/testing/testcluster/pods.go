package testcluster

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

var (
	services       = corev1.SchemeGroupVersion.WithResource("services")
	endpointSlices = discoveryv1.SchemeGroupVersion.WithResource("endpointslices")
)

const templateLabel = "pod-template-hash"

// reconcile does the controllers' work and the operator's, until nothing changes.
func (c *Cluster) reconcile() {
	for seen := -1; seen != len(c.events); {
		seen = len(c.events)
		c.runDeployments()
		c.operate()
		c.listEndpoints()
	}
}

// runDeployments replaces pods at once, with no time in between.
func (c *Cluster) runDeployments() {
	var wanted []objects.Ref
	for _, deployment := range list[appsv1.Deployment](c, objects.Deployments, "") {
		template, err := json.Marshal(deployment.Spec.Template)
		c.must(err)
		hash := fmt.Sprintf("%.4x", sha256.Sum256(append(template, deployment.UID...)))
		pods := slices.DeleteFunc(list[corev1.Pod](c, objects.Pods, deployment.Namespace), func(pod *corev1.Pod) bool { return pod.Labels[templateLabel] != hash })
		replicas := *deployment.Spec.Replicas
		for len(pods) < int(replicas) {
			pods = append(pods, c.startPod(deployment, hash))
		}
		deployment.Status = appsv1.DeploymentStatus{Replicas: replicas, UpdatedReplicas: replicas}
		for _, pod := range pods[:replicas] {
			wanted = append(wanted, objects.PodRef(pod))
			if objects.IsReady(pod) {
				deployment.Status.AvailableReplicas++
			}
		}
		c.putTyped(objects.Ref{Resource: objects.Deployments, Namespace: deployment.Namespace, Name: deployment.Name}, deployment)
	}
	for _, ref := range c.refs(objects.Pods, "") {
		if !slices.Contains(wanted, ref) {
			c.erase(ref)
		}
	}
}

func (c *Cluster) startPod(deployment *appsv1.Deployment, hash string) *corev1.Pod {
	template := deployment.Spec.Template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.Name = deployment.Namespace, fmt.Sprintf("%s-%d", deployment.Name, len(c.events))
	pod.Labels[templateLabel] = hash
	container := pod.Spec.Containers[0]
	status := corev1.ContainerStatus{Name: container.Name, Image: container.Image}
	pod.Status.Phase = corev1.PodPending
	switch {
	case strings.HasPrefix(container.Image, "missing"):
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "not found"}
	case len(pod.Spec.NodeSelector) > 0:
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable, Message: "no node matches"}}
	default:
		pod.Status.Phase, pod.Spec.NodeName = corev1.PodRunning, "node"
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.Now()}
		status.ImageID = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(container.Image)))
	}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{status}
	c.putTyped(objects.PodRef(pod), pod)
	return pod
}

// tryEviction takes any budget of the namespace for one that allows none.
func (c *Cluster) tryEviction(r request) (code int, answer any, err error) {
	if len(c.refs(policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"), r.Namespace)) > 0 {
		return 0, nil, apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 10)
	}
	var eviction policyv1.Eviction
	if err := json.Unmarshal(r.body, &eviction); err != nil {
		return 0, nil, err
	}
	if len(eviction.DeleteOptions.DryRun) == 0 {
		c.erase(r.Ref)
		c.reconcile()
	}
	return http.StatusCreated, `{"apiVersion": "v1", "kind": "Status", "status": "Success"}`, nil
}

func (c *Cluster) podsBehind(endpoint webhooks.Endpoint) (pods []*corev1.Pod) {
	for _, service := range list[corev1.Service](c, services, endpoint.Namespace) {
		for _, pod := range list[corev1.Pod](c, objects.Pods, endpoint.Namespace) {
			if service.Name == endpoint.Name && objects.Selects(service, pod.Labels) {
				pods = append(pods, pod)
			}
		}
	}
	return pods
}

// listEndpoints keeps a slice under each Service's own name.
func (c *Cluster) listEndpoints() {
	for _, service := range list[corev1.Service](c, services, "") {
		slice := &discoveryv1.EndpointSlice{Ports: []discoveryv1.EndpointPort{{Port: &service.Spec.Ports[0].TargetPort.IntVal}}}
		slice.Labels = map[string]string{discoveryv1.LabelServiceName: service.Name}
		for _, pod := range c.podsBehind(webhooks.Endpoint{Namespace: service.Namespace, Name: service.Name}) {
			slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{
				TargetRef: &corev1.ObjectReference{Name: pod.Name}, Conditions: discoveryv1.EndpointConditions{Ready: new(objects.IsReady(pod))},
			})
		}
		c.putTyped(objects.Ref{Resource: endpointSlices, Namespace: service.Namespace, Name: service.Name}, slice)
	}
}
