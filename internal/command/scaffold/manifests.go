package scaffold

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
)

// manifests are what a package ships.
type manifests []*unstructured.Unstructured

func (m manifests) ofKind(kinds ...string) manifests { return objects.OfKind(m, kinds...) }

func (m manifests) workloads() manifests {
	return m.ofKind("Deployment", "StatefulSet", "DaemonSet", "ClusterServiceVersion")
}

// mention reports whether a pattern is anywhere in the objects' JSON.
func (m manifests) mention(pattern string) bool {
	compiled := regexp.MustCompile(pattern)
	return slices.ContainsFunc(m, func(object *unstructured.Unstructured) bool {
		text, _ := object.MarshalJSON() // it came from JSON
		return compiled.Match(text)
	})
}

// mayWrite reports whether some role allows a change to a resource.
func (m manifests) mayWrite(resource schema.GroupVersionResource) bool {
	verbs := slices.Concat(inventory.Create, inventory.Change)
	// Each object is read alone, so that a malformed one hides no other.
	return slices.ContainsFunc(m.ofKind("ClusterRole", "Role", "ClusterRoleBinding", "ClusterServiceVersion"), func(object *unstructured.Unstructured) bool {
		read, err := inventory.Read(inventory.Source{Objects: manifests{object}})
		return err == nil && read.Grants(verbs, objects.Ref{Resource: resource})
	})
}

func (m manifests) mayWriteConfigurations() bool {
	return m.mayWrite(objects.Validating) || m.mayWrite(objects.Mutating)
}

func (m manifests) definesWebhookForOLM() bool {
	return m.ofKind("ClusterServiceVersion").mention(`"webhookdefinitions":\[\{`)
}

func (m manifests) shipsWebhook() bool {
	return len(m.ofKind("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration")) > 0 || m.definesWebhookForOLM() ||
		m.ofKind("CustomResourceDefinition").mention(`"strategy":"Webhook"`)
}

// hasWebhook also counts an operator that looks as if it registers its own.
func (m manifests) hasWebhook() bool {
	return m.shipsWebhook() || m.mayWriteConfigurations() && m.ofKind("Service").mention(`(?i)webhook|admission|"targetPort":9443`)
}

// policies are the admission policies that act. Malformed ones are for the install to find.
func (m manifests) policies() webhooks.Entries {
	policies, _ := webhooks.PoliciesOf(m...)
	return policies.InUse()
}

// pods leaves out those that do not decode, for the install to find.
func (m manifests) pods() (pods []*corev1.Pod) {
	for _, workload := range m.workloads() {
		for _, spec := range objects.PodSpecs(workload) {
			if pod, err := objects.As[corev1.Pod](&unstructured.Unstructured{Object: map[string]any{"spec": spec}}); err == nil {
				pods = append(pods, pod)
			}
		}
	}
	return pods
}

// startAllowance is 0 unless the probes allow for a start that the default timeout hardly would.
func (m manifests) startAllowance() time.Duration {
	var longest int32
	for _, pod := range m.pods() {
		for _, container := range pod.Spec.Containers {
			var seconds int32
			if startup := container.StartupProbe; startup != nil {
				seconds = startup.InitialDelaySeconds + cmp.Or(startup.PeriodSeconds, 10)*cmp.Or(startup.FailureThreshold, 3)
			}
			if readiness := container.ReadinessProbe; readiness != nil {
				seconds += readiness.InitialDelaySeconds
			}
			longest = max(longest, seconds)
		}
	}
	if longest <= 120 {
		return 0
	}
	return time.Duration(longest+60) * time.Second
}

func (m manifests) foreignKinds() (kinds []string) {
	defined := inventory.DefinedGroups(m)
	for _, object := range m {
		kind := object.GroupVersionKind().GroupKind()
		if !slices.Contains(defined, kind.Group) && !inventory.IsPlatformGroup(kind.Group) {
			kinds = lists.With(kinds, kind.String())
		}
	}
	return kinds
}
