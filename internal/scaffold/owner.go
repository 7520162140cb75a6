package scaffold

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/pkg/scenario"
)

// owner is a guess at who makes the certificate.
type owner struct {
	Name, Because, Secret string
}

const holdsCertificate = `LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS|BEGIN CERTIFICATE` // the first is the second in base64

var aboutCertificates = regexp.MustCompile(`(?i)cert|tls|webhook|admission|serving`)

func (m manifests) owner() owner {
	holders := m.ofKind("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "CustomResourceDefinition")
	required, scratch := m.certificateVolumes()
	writesBundles := m.mayWrite(configurations)
	switch {
	case m.definesWebhookForOLM():
		return owner{Name: "olm", Because: "the CSV has webhookdefinitions"}
	case m.ofKind("Certificate").mention(`"apiVersion":"cert-manager\.io/`) && (len(holders) == 0 || !writesBundles || len(required) > 0 || holders.mention(`cert-manager\.io/inject-ca-from`)):
		return owner{Name: "cert-manager", Because: "the package has a Certificate"}
	case m.ofKind("Service").mention(`openshift\.io/serving-cert-secret-name`):
		return owner{Name: "service-ca", Because: "a Service asks OpenShift for a certificate"}
	case m.ofKind("Secret").mention(holdsCertificate):
		return owner{Name: "installer", Because: "the package itself holds a certificate"}
	case len(required) > 0 && m.ofKind("Job").mention(`(?i)cert|"secret|--secret`):
		return owner{Name: "installer", Because: "a Job looks as if it makes the Secret"}
	case len(required) > 0 && writesBundles && m.mayWrite("secrets") && m.startsWithout(required[0]):
		return owner{Name: "operator", Because: "one pod can start without the Secret that another needs, and may write it"}
	case len(required) > 0:
		return owner{Name: "user", Secret: required[0], Because: "the pods need a Secret that the package does not make, so hookproof will"}
	case scratch && !m.mayWrite("secrets"):
		return owner{Name: "operator", Secret: scenario.NoSecret, Because: "the pods have a folder for certificates, and may write no Secret"}
	}
	return owner{Name: "operator", Because: "nothing in the package makes a certificate"}
}

// startsWithout reports whether some workload could be the certificate controller: it does not wait for a Secret.
func (m manifests) startsWithout(secret string) bool {
	return slices.ContainsFunc(m.pods(), func(pod *corev1.Pod) bool {
		return !slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
			return volume.Secret != nil && volume.Secret.SecretName == secret && (volume.Secret.Optional == nil || !*volume.Secret.Optional)
		})
	})
}

// certificateVolumes returns the Secrets that a pod cannot start without and that the package lacks,
// and whether a pod has an empty folder in their place.
func (m manifests) certificateVolumes() (required []string, scratch bool) {
	for _, pod := range m.pods() {
		for _, volume := range pod.Spec.Volumes {
			secret := volume.Secret
			scratch = scratch || volume.EmptyDir != nil && aboutCertificates.MatchString(volume.Name)
			if secret == nil || secret.Optional != nil && *secret.Optional || !aboutCertificates.MatchString(volume.Name+" "+secret.SecretName) {
				continue
			}
			if !slices.ContainsFunc(m.ofKind("Secret"), func(shipped *unstructured.Unstructured) bool { return shipped.GetName() == secret.SecretName }) {
				required = append(required, secret.SecretName)
			}
		}
	}
	// The one for metrics is not the webhook's.
	slices.SortStableFunc(required, func(a, b string) int { return strings.Count(a, "metrics") - strings.Count(b, "metrics") })
	return required, scratch
}
