package objects

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// HookAnnotation marks an object that Helm makes at an event, and that is no part of the release.
const HookAnnotation = "helm.sh/hook"

// IsTask reports whether a pod is a Job's or a hook, and so is there to do one thing and end.
func IsTask(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	return owner != nil && owner.Kind == "Job" || owner == nil && pod.Annotations[HookAnnotation] != ""
}

// TaskPod returns the pod of a Job, a CronJob or a hook that runs while its release is in place, or nil.
func TaskPod(object *unstructured.Unstructured) *corev1.Pod {
	hooks := strings.Fields(strings.ReplaceAll(object.GetAnnotations()[HookAnnotation], ",", " "))
	meetsRelease := func(hook string) bool {
		return hook != "pre-install" && hook != "post-delete" && !strings.HasPrefix(hook, "test")
	}
	if len(hooks) > 0 && !slices.ContainsFunc(hooks, meetsRelease) {
		return nil
	}
	var path []string
	switch kind := object.GroupVersionKind().GroupKind().String(); {
	case kind == "Job.batch":
		path = []string{"spec", "template"}
	case kind == "CronJob.batch":
		path = []string{"spec", "jobTemplate", "spec", "template"}
	case kind != "Pod" || len(hooks) == 0:
		return nil
	}
	pod, err := As[corev1.Pod](&unstructured.Unstructured{Object: MapAt(object.Object, path...)})
	if err != nil {
		return nil // the API server refuses it too
	}
	return pod
}

// Templated is what Deployments, Jobs and the like have in common, other projects' kinds included.
type Templated struct {
	Spec struct {
		Replicas *int32                 `json:"replicas"`
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}
