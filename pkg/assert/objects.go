package assert

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/model/objects"
)

// PodReady holds if the pod is Ready. Otherwise it says what each container is waiting for.
func PodReady(pod *corev1.Pod) error {
	if !objects.IsReady(pod) {
		return Wanted("pod "+pod.Name+" to be Ready", "%s", objects.WhyNotReady(pod))
	}
	return nil
}

// SecretMounted holds if the container mounts the Secret in a way that follows its changes: with no
// subPath, and at each of paths, if any are given.
func SecretMounted(pod *corev1.Pod, container *corev1.Container, secret string, paths ...string) error {
	mounts := objects.SecretMounts(pod, container, secret)
	if len(mounts) == 0 {
		return Wanted(fmt.Sprintf("container %s to mount Secret %s", container.Name, secret), "no such mount")
	}
	var mounted []string
	for _, mount := range mounts {
		if subPath := mount.SubPath + mount.SubPathExpr; subPath != "" {
			return Wanted("Secret "+secret+" mounted with no subPath", "subPath %s at %s, which the kubelet never refreshes", subPath, mount.MountPath)
		}
		mounted = append(mounted, mount.MountPath)
	}
	for _, path := range paths {
		if !slices.Contains(mounted, path) {
			return Wanted("Secret "+secret+" mounted at "+path, "it only at %q", mounted)
		}
	}
	return nil
}

// ServiceIgnores holds if a pod with these labels would get none of the Service's traffic.
func ServiceIgnores(service *corev1.Service, podLabels map[string]string) error {
	if objects.Selects(service, podLabels) {
		return Wanted("a selector that only this operator's pods match", "the selector %s, which also matches a pod labelled %s",
			labels.Set(service.Spec.Selector), labels.Set(podLabels))
	}
	return nil
}

// RuleServed holds if the rule matches at least one of the served resources, subresources included.
// A rule may list several groups, versions and resources, and need not match in every combination.
func RuleServed(rule admissionv1.Rule, served []schema.GroupVersionResource) error {
	if !slices.ContainsFunc(served, func(resource schema.GroupVersionResource) bool { return objects.RuleMatches(rule, resource) }) {
		return Wanted("a rule that names a served resource", "resources %q in groups %q at versions %q, which the API server does not serve",
			rule.Resources, rule.APIGroups, rule.APIVersions)
	}
	return nil
}
