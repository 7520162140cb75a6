package scaffold

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// owner is a guess at who makes the certificate.
type owner struct {
	Name, Because, Secret string
}

var aboutCertificates = regexp.MustCompile(`(?i)cert|tls|webhook|admission|serving`)

func (m manifests) owner() owner {
	holders := m.ofKind("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "CustomResourceDefinition")
	required, scratch := m.certificateVolumes()
	writesBundles := m.mayWriteConfigurations()
	hasCertificate := m.ofKind("Certificate").mention(`"apiVersion":"cert-manager\.io/`)
	// If the operator fills the bundles and waits for no Secret, the Certificate is for something else.
	fillsOwnBundles := len(holders) > 0 && writesBundles && len(required) == 0 && !holders.mention(regexp.QuoteMeta(webhooks.InjectFrom))
	asksServiceCA := func(service *unstructured.Unstructured) bool { return webhooks.AskedOfServiceCA(service) != "" }
	switch {
	case m.definesWebhookForOLM():
		return owner{Name: webhooks.OwnerOLM, Because: "the CSV has webhookdefinitions"}
	case hasCertificate && !fillsOwnBundles:
		return owner{Name: webhooks.OwnerCertManager, Because: "the package has a Certificate"}
	case slices.ContainsFunc(m.ofKind("Service"), asksServiceCA):
		return owner{Name: webhooks.OwnerServiceCA, Because: "a Service asks OpenShift for a certificate"}
	case slices.ContainsFunc(m.ofKind("Secret"), holdsCertificate):
		return owner{Name: webhooks.OwnerInstaller, Because: "the package itself holds a certificate"}
	case len(required) > 0 && m.jobsWithout(required[0]).mention(`(?i)cert|"secret|--secret`):
		return owner{Name: webhooks.OwnerInstaller, Because: "a Job looks as if it makes the Secret"}
	case len(required) > 0 && writesBundles && m.mayWrite(objects.Secrets) && m.startsWithout(required[0]):
		return owner{Name: webhooks.OwnerOperator, Because: "one pod can start without the Secret that another needs, and may write it"}
	case len(required) > 0:
		return owner{Name: webhooks.OwnerUser, Secret: required[0], Because: "the pods need a Secret that the package does not make, so hookproof will"}
	case scratch && !m.mayWrite(objects.Secrets):
		return owner{Name: webhooks.OwnerOperator, Secret: scenario.NoSecret, Because: "the pods have a folder for certificates, and may write no Secret"}
	}
	return owner{Name: webhooks.OwnerOperator, Because: "nothing in the package makes a certificate"}
}

func holdsCertificate(secret *unstructured.Unstructured) bool {
	values := slices.Collect(maps.Values(webhooks.RenderedSecret(manifests{secret}, secret.GetName())))
	return slices.ContainsFunc(values, func(value []byte) bool { return len(pki.Parse(value)) > 0 })
}

// startsWithout reports whether some workload could be the certificate controller: it does not wait for a Secret.
func (m manifests) startsWithout(secret string) bool {
	return slices.ContainsFunc(m.pods(), func(pod *corev1.Pod) bool {
		return !slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return requiredSecret(volume) == secret })
	})
}

// jobsWithout lists the Jobs that do not wait for a Secret, and so could make it.
func (m manifests) jobsWithout(secret string) manifests {
	return slices.DeleteFunc(m.ofKind("Job"), func(job *unstructured.Unstructured) bool {
		return manifests{job}.mention(`"secretName":"`+regexp.QuoteMeta(secret)+`"\}`) && !manifests{job}.mention(`"optional":true`)
	})
}

// requiredSecret names the Secret without which a volume cannot be mounted, or nothing.
func requiredSecret(volume corev1.Volume) string {
	if volume.Secret == nil || ptr.Deref(volume.Secret.Optional, false) {
		return ""
	}
	return volume.Secret.SecretName
}

// certificateVolumes returns the Secrets that a pod cannot start without and that the package lacks,
// and whether a pod has an empty folder in their place.
func (m manifests) certificateVolumes() (required []string, scratch bool) {
	for _, pod := range m.pods() {
		for _, volume := range pod.Spec.Volumes {
			scratch = scratch || volume.EmptyDir != nil && aboutCertificates.MatchString(volume.Name)
			secret := requiredSecret(volume)
			if secret != "" && !objects.Has(m, "Secret", secret) && aboutCertificates.MatchString(volume.Name+" "+secret) {
				required = append(required, secret)
			}
		}
	}
	// The one for metrics is not the webhook's.
	slices.SortStableFunc(required, func(a, b string) int { return strings.Count(a, "metrics") - strings.Count(b, "metrics") })
	return required, scratch
}
