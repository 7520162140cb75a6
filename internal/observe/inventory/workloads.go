package inventory

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
)

// Workload is anything that makes pods, or a pod by itself.
type Workload struct {
	Object *unstructured.Unstructured
	// Pod is its template, under the workload's name.
	Pod *corev1.Pod
	// Replicas is how many it has at least, and 1 for a DaemonSet.
	Replicas int32
	// Strategy is nil for all but a Deployment.
	Strategy *appsv1.DeploymentStrategy
}

func (w *Workload) String() string { return w.Object.GetKind() + " " + w.Pod.Name }

// RunsOnce reports whether its pods end by themselves.
func (w *Workload) RunsOnce() bool {
	policy := w.Pod.Spec.RestartPolicy
	return policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure
}

// Needs lists the Secrets without which its pods cannot start.
func (w *Workload) Needs() []string {
	// The kubelet leaves out a volume that no container mounts.
	return lists.Gather(lists.Where(w.Pod.Spec.Volumes, w.mounts), objects.RequiredSecrets)
}

func (w *Workload) containers() []corev1.Container {
	return slices.Concat(w.Pod.Spec.InitContainers, w.Pod.Spec.Containers)
}

func (w *Workload) mounts(volume corev1.Volume) bool {
	return slices.ContainsFunc(w.containers(), func(container corev1.Container) bool {
		return slices.ContainsFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume.Name })
	})
}

// Reads reports whether some container gets at a Secret, by a mount or a variable.
func (w *Workload) Reads(secret string) bool {
	return slices.ContainsFunc(w.containers(), func(container corev1.Container) bool {
		inVariable := slices.ContainsFunc(objects.SecretVariables(container), func(variable corev1.EnvVar) bool { return variable.ValueFrom.SecretKeyRef.Name == secret })
		inAll := slices.ContainsFunc(container.EnvFrom, func(from corev1.EnvFromSource) bool { return from.SecretRef != nil && from.SecretRef.Name == secret })
		return inVariable || inAll || len(objects.SecretMounts(w.Pod, &container, secret)) > 0
	})
}

// Mentions reports whether some text is in a container's command, arguments or variables.
func (w *Workload) Mentions(text string) bool {
	return slices.ContainsFunc(w.containers(), func(container corev1.Container) bool {
		values := lists.Map(container.Env, func(variable corev1.EnvVar) string { return variable.Value })
		return strings.Contains(strings.Join(slices.Concat(container.Command, container.Args, values), " "), text)
	})
}

func (inv *Inventory) addWorkload(object *unstructured.Unstructured) error {
	pod, replicas := &corev1.Pod{}, int32(1)
	var err error
	switch {
	case object.GetKind() == "Pod":
		pod, err = objects.As[corev1.Pod](object)
	case objects.At(object.Object, "spec", "template", "spec", "containers") != nil:
		var read *objects.Templated
		read, err = objects.As[objects.Templated](object)
		// Another project's kind may mean anything by these fields.
		if err != nil && !IsPlatformGroup(object.GroupVersionKind().Group) {
			return nil
		}
		pod.ObjectMeta, pod.Spec = read.Spec.Template.ObjectMeta, read.Spec.Template.Spec
		replicas = max(ptr.Deref(read.Spec.Replicas, 1), inv.leastScale[object.GetName()])
	default:
		return nil
	}
	pod.ObjectMeta = metav1.ObjectMeta{
		Name: cmp.Or(object.GetName(), object.GetGenerateName()), Namespace: cmp.Or(object.GetNamespace(), inv.Namespace),
		Labels: pod.Labels, Annotations: pod.Annotations,
	}
	workload := &Workload{Object: object, Pod: pod, Replicas: replicas}
	if err == nil && object.GetKind() == "Deployment" {
		var deployment *appsv1.Deployment
		deployment, err = objects.As[appsv1.Deployment](object)
		workload.Strategy = &deployment.Spec.Strategy
	}
	inv.Workloads = append(inv.Workloads, workload)
	return err
}

// addScaler notes how many pods an autoscaler soon gives its workload at least.
func (inv *Inventory) addScaler(scaler *unstructured.Unstructured, field string) {
	target, _, _ := unstructured.NestedString(scaler.Object, "spec", "scaleTargetRef", "name")
	least, _, _ := unstructured.NestedInt64(scaler.Object, "spec", field)
	inv.leastScale[target] = int32(least)
}
