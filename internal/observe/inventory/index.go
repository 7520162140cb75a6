package inventory

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// index keeps the cost of a look-up from growing with the package.
type index struct {
	services     map[key]*corev1.Service
	byLabel      map[key][]*Workload
	certificates map[string]*Certificate
	// about has the Certificates under their Secret and under each of their DNS names.
	about  map[key][]*Certificate
	asking map[key][]*unstructured.Unstructured
}

type key struct{ namespace, text string }

func (inv *Inventory) buildIndex() {
	x := index{
		services: map[key]*corev1.Service{}, byLabel: map[key][]*Workload{}, certificates: map[string]*Certificate{},
		about: map[key][]*Certificate{}, asking: map[key][]*unstructured.Unstructured{},
	}
	for _, service := range inv.Services {
		x.services[key{service.Namespace, service.Name}] = service
		put(x.asking, key{service.Namespace, webhooks.AskedOfServiceCA(service)}, inv.Find("Service", service.Namespace, service.Name))
	}
	for _, workload := range inv.Workloads {
		for label, value := range workload.Pod.Labels {
			put(x.byLabel, key{workload.Pod.Namespace, label + "=" + value}, workload)
		}
	}
	for _, certificate := range inv.Certificates {
		x.certificates[certificate.Namespace+"/"+certificate.Name] = certificate
		put(x.asking, key{certificate.Namespace, certificate.Spec.SecretName}, inv.Find("Certificate", certificate.Namespace, certificate.Name))
		for _, text := range slices.Concat([]string{certificate.Spec.SecretName}, certificate.Spec.DNSNames) {
			put(x.about, key{certificate.Namespace, strings.ToLower(text)}, certificate)
		}
	}
	for _, object := range slices.Concat(inv.Beside, inv.Objects) {
		if IsPlatformGroup(object.GroupVersionKind().Group) {
			continue
		}
		namespace := cmp.Or(object.GetNamespace(), inv.Namespace)
		put(x.asking, key{namespace, object.GetName()}, object)
		objects.Walk("", object.Object["spec"], func(_ string, value any) bool {
			if text, isText := value.(string); isText {
				put(x.asking, key{namespace, text}, object)
			}
			return true
		})
	}
	inv.index = x
}

func put[T any](lists map[key][]T, under key, item T) { lists[under] = append(lists[under], item) }

// IsPlatformGroup holds for the API groups of Kubernetes, OLM and cert-manager, whose controllers are known.
func IsPlatformGroup(group string) bool {
	others := []string{"apiextensions.k8s.io", "apiregistration.k8s.io", "operators.coreos.com", "cert-manager.io"}
	return scheme.Scheme.IsGroupRegistered(group) || slices.Contains(others, group)
}

// Asking lists the objects that may have a controller make a Secret: a Certificate, a Service on
// OpenShift, or an object of another project that names it.
func (inv *Inventory) Asking(namespace, secret string) []*unstructured.Unstructured {
	return inv.index.asking[key{namespace, secret}]
}

// CertificatesAbout lists those that are for a backend's name, or for a Secret that it mounts.
func (inv *Inventory) CertificatesAbout(backend *Backend) (found []*Certificate) {
	for _, text := range append(backend.MountedSecrets(), backend.DNSName(), "*."+backend.Namespace+".svc") {
		found = append(found, inv.index.about[key{backend.Namespace, text}]...)
	}
	return found
}

// mayBeSelected lists the workloads that have the rarest label of a Service's selector.
func (inv *Inventory) mayBeSelected(service *corev1.Service) []*Workload {
	var lists [][]*Workload
	for label, value := range service.Spec.Selector {
		lists = append(lists, inv.index.byLabel[key{service.Namespace, label + "=" + value}])
	}
	if len(lists) == 0 {
		return nil
	}
	return slices.MinFunc(lists, func(a, b []*Workload) int { return len(a) - len(b) })
}
