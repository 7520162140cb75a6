package webhooks

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// The names of the owners, as a scenario gives them.
const (
	OwnerOperator    = "operator"
	OwnerCertManager = "cert-manager"
	OwnerOLM         = "olm"
	OwnerServiceCA   = "service-ca"
	OwnerUser        = "user"
	OwnerInstaller   = "installer"
)

// InjectFrom is the annotation on which cert-manager fills a caBundle from a Certificate.
const InjectFrom = "cert-manager.io/inject-ca-from"

// UserFieldManager is the harness's, when it writes a Secret as the user.
const UserFieldManager = "hookproof-user"

// UserCA is the name of the CA that it then makes.
const UserCA = "hookproof-user-ca"

// Promise is something that an owner may or may not undertake to do.
type Promise int

// A check skips where its promise is lacking.
const (
	RenewsOnRequest Promise = iota
	RenewsLeaf
	RenewsCA
	RepairsSecret
	RepairsStoredCA
	RepairsBundle
)

// Owner is what rules need to know of whoever makes a backend's certificate. The zero value stands
// for one that is not known, whose Secret is not judged.
type Owner struct {
	Name string
	// HasSecret is set if the pair is meant to be in a Secret.
	HasSecret bool
	// Lacks says, for each promise that the owner does not make, why not.
	Lacks map[Promise]string
	// LosesSecretAtUpgrade says how the owner's own way of upgrading opens a gap, or nothing.
	LosesSecretAtUpgrade string
	// MakesCA is set if each install is meant to have a CA of its own.
	MakesCA bool
	// SuppliedByUser is set if the operator must never write the Secret.
	SuppliedByUser bool
	// MountPaths must all carry the Secret.
	MountPaths []string
	// Merging names the feature by which the owner keeps earlier CAs in a bundle, if not all its versions do.
	Merging string
}

// Sign is what the cluster and the package show of who makes a backend's certificate.
type Sign struct {
	// Owners are those that it could be, the likeliest first.
	Owners  []string
	Because string
}

// SignOfOwner reads the marks that owners leave on a Secret. The backend must have one.
func SignOfOwner(backend *Backend, shipped []*unstructured.Unstructured) Sign {
	secret, stored := backend.Secret, backend.StoredChain()
	managedByUser := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == UserFieldManager }
	switch {
	case slices.ContainsFunc(secret.ManagedFields, managedByUser):
		return Sign{[]string{OwnerUser}, "the harness supplied it as the user"}
	case len(stored) > 0 && stored[0].Issuer.CommonName == UserCA && shipsCertificate(shipped, backend):
		return Sign{[]string{OwnerUser}, "the harness gave it to the chart as the user"}
	case secret.Annotations["cert-manager.io/certificate-name"] != "":
		return Sign{[]string{OwnerCertManager}, "cert-manager has annotated it"}
	case secret.Annotations["service.beta.openshift.io/originating-service-name"] != "":
		return Sign{[]string{OwnerServiceCA}, "the service CA has annotated it"}
	case secret.Data["olmCAKey"] != nil:
		return Sign{[]string{OwnerOLM}, "it has OLM's key olmCAKey"}
	case shipsCertificate(shipped, backend):
		return Sign{[]string{OwnerInstaller, OwnerOperator}, "the package ships its certificate"}
	case slices.ContainsFunc(shipped, mayMakeCertificates):
		return Sign{[]string{OwnerOperator, OwnerInstaller}, "it has no mark of cert-manager, OLM, the service CA or the user"}
	}
	return Sign{[]string{OwnerOperator}, "it has no other owner's mark, and the package has neither its certificate nor a Job that could make it"}
}

var aboutCertificates = regexp.MustCompile(`(?i)secret|cert|tls|webhook|admission`)

// mayMakeCertificates leaves out a Job for something else, such as one that upgrades the CRDs.
func mayMakeCertificates(object *unstructured.Unstructured) bool {
	runsOnce := slices.Contains([]string{"Job", "CronJob", "Pod"}, object.GetKind())
	return runsOnce && aboutCertificates.MatchString(fmt.Sprint(object.GetName(), objects.Containers(object)))
}

func shipsCertificate(shipped []*unstructured.Unstructured, backend *Backend) bool {
	return len(pki.Parse(RenderedSecret(shipped, backend.SecretName)[backend.Keys.Cert])) > 0
}

// AskedOfServiceCA names the Secret that OpenShift makes for a Service, or nothing.
func AskedOfServiceCA(service metav1.Object) string {
	annotations := service.GetAnnotations()
	return cmp.Or(annotations["service.beta.openshift.io/serving-cert-secret-name"], annotations["service.alpha.openshift.io/serving-cert-secret-name"])
}

// OwnedAsDeclared holds if some backend could be as the scenario says. A wrong owner would skip
// checks, or ask the wrong party for a renewal.
func OwnedAsDeclared(snapshot *Snapshot, declared scenario.Certificates) error {
	var contradiction error
	for _, backend := range snapshot.Backends {
		sign := backend.Sign
		switch {
		case len(sign.Owners) == 0:
			return nil
		case declared.Secret == scenario.NoSecret:
			found := assert.Wanted("a pair that is in no Secret, as the scenario says", "the served leaf in Secret %s", backend.SecretName)
			contradiction = remedy.With(found, "Remove `secret: none` from the scenario.")
		case slices.Contains(sign.Owners, declared.Owner):
			return nil
		default:
			found := assert.Wanted("a certificate of the scenario's owner, "+declared.Owner,
				"Secret %s, which looks like that of the owner %s: %s", backend.SecretName, sign.Owners[0], sign.Because)
			contradiction = remedy.With(found, fmt.Sprintf(
				"Set `certificates.owner: %s` in the scenario, or install the operator in the mode that uses %s.", sign.Owners[0], declared.Owner))
		}
	}
	return contradiction
}
