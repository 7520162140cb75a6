package static

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// pair is where a backend's certificate and key come from.
type pair struct {
	// owner is empty if the objects do not show one. It is the installer if the package holds the pair.
	owner string
	// secret is empty if there is none, or it cannot be told.
	secret      string
	certificate *inventory.Certificate // for cert-manager
	data        map[string][]byte      // for the installer
	keys        scenario.Keys
}

func (j *judge) declared() scenario.Certificates {
	if j.Scenario == nil {
		return scenario.Certificates{}
	}
	return j.Scenario.Certificates
}

func (j *judge) findPair(backend *inventory.Backend) pair {
	declared := j.declared()
	switch {
	case backend.Service == nil, declared.Secret == scenario.NoSecret:
		return pair{}
	case backend.ByOLM:
		return pair{owner: webhooks.OwnerOLM}
	case declared.Owner == webhooks.OwnerUser:
		return pair{owner: webhooks.OwnerUser, secret: cmp.Or(declared.Secret, guessSecret(backend))}
	}
	if certificate := j.findCertificate(backend); certificate != nil {
		return pair{owner: webhooks.OwnerCertManager, secret: certificate.Spec.SecretName, certificate: certificate}
	}
	if secret := webhooks.AskedOfServiceCA(backend.Service); secret != "" {
		return pair{owner: webhooks.OwnerServiceCA, secret: secret}
	}
	inVariables := secretsInVariables(backend)
	for _, secret := range slices.Concat(backend.MountedSecrets(), inVariables) {
		if shipped := j.shippedPair(backend, secret); shipped.owner != "" {
			return shipped
		}
	}
	if backend.Mounts(declared.Secret) || slices.Contains(inVariables, declared.Secret) {
		return pair{secret: declared.Secret, keys: declared.Keys}
	}
	guessed := guessSecret(backend)
	// A key in a variable may be for anything, so its Secret's name must say that it is the webhook's.
	if named := lists.Where(inVariables, aboutWebhooks.MatchString); guessed == "" && len(named) == 1 && !aboutOthers.MatchString(named[0]) {
		guessed = named[0]
	}
	return pair{secret: guessed}
}

// secretsInVariables lists the Secrets from which a serving container takes a key by secretKeyRef.
func secretsInVariables(backend *inventory.Backend) (secrets []string) {
	for _, server := range backend.Servers {
		for _, container := range server.Containers() {
			for _, variable := range objects.SecretVariables(container) {
				secrets = append(secrets, variable.ValueFrom.SecretKeyRef.Name)
			}
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// findCertificate returns the likeliest to be the backend's, or nil. Its name may be the very fault,
// but one that is only mounted may be for metrics.
func (j *judge) findCertificate(backend *inventory.Backend) (best *inventory.Certificate) {
	injected := map[string]bool{}
	for _, entry := range backend.Entries {
		injected[annotation(j.HolderOf(entry), webhooks.InjectFrom)] = true
	}
	delete(injected, "")
	usesCertManager := len(injected) > 0 || j.declared().Owner == webhooks.OwnerCertManager
	bestScore := 0
	candidates := j.CertificatesAbout(backend)
	for _, reference := range slices.Sorted(maps.Keys(injected)) {
		if certificate := j.CertificateNamed(reference); certificate != nil {
			candidates = append(candidates, certificate)
		}
	}
	for _, certificate := range candidates {
		isOnlyCA := certificate.Spec.IsCA && len(certificate.Spec.DNSNames) == 0
		if isOnlyCA || certificate.Namespace != backend.Namespace {
			continue
		}
		score := 0
		if certificate.Names(backend.DNSName()) {
			score += 4
		}
		if injected[certificate.Namespace+"/"+certificate.Name] && !certificate.Spec.IsCA {
			score += 2
		}
		if backend.Mounts(certificate.Spec.SecretName) && (score > 0 || usesCertManager && certificate.Spec.SecretName == guessSecret(backend)) {
			score += 3
		}
		if score > bestScore {
			best, bestScore = certificate, score
		}
	}
	return best
}

// shippedPair has no owner unless the package's Secret holds a certificate that is meant for the backend.
func (j *judge) shippedPair(backend *inventory.Backend, secret string) pair {
	object := j.Find("Secret", backend.Namespace, secret)
	if object == nil {
		return pair{}
	}
	found := pair{owner: webhooks.OwnerInstaller, secret: secret, data: webhooks.RenderedSecret([]*unstructured.Unstructured{object}, secret)}
	names := slices.Sorted(maps.Keys(found.data))
	best := -1
	for _, cert := range names {
		chain := pki.Parse(found.data[cert])
		isCA := len(chain) > 0 && chain[0].IsCA && len(chain[0].DNSNames) == 0
		if len(chain) == 0 || isCA && cert != corev1.TLSCertKey {
			continue
		}
		score := 0
		if chain[0].VerifyHostname(backend.DNSName()) == nil {
			score++
		} else if secret != guessSecret(backend) && assert.Trusted(chain, backend.Entries[0].Bundle(), "", j.Now) != nil {
			continue
		}
		if score > best {
			best, found.keys = score, scenario.Keys{Cert: cert, Key: keyOf(found.data, cert)}
		}
	}
	if best < 0 {
		return pair{}
	}
	return found
}

// keyOf names the key that fits a certificate or, failing that, the usual one.
func keyOf(data map[string][]byte, cert string) string {
	fits := func(key string) bool { return assert.KeyFits(data[cert], data[key]) == nil }
	return cmp.Or(lists.First(slices.Sorted(maps.Keys(data)), fits), corev1.TLSPrivateKeyKey)
}

var (
	aboutServing = regexp.MustCompile(`(?i)(^|[-.])(certs?|certificates?|tls|serving|admission)($|[-.])`)
	aboutOthers  = regexp.MustCompile(`(?i)(metrics|client|grpc|ca|bundle)(-server)?(-(certs?|tls|secret))*$`)
)

// guessSecret names the only mounted Secret that looks like a serving pair, or nothing.
func guessSecret(backend *inventory.Backend) string {
	candidates := lists.Where(backend.MountedSecrets(), func(name string) bool {
		return (aboutServing.MatchString(name) || mountsPairFile(backend, name)) && !aboutOthers.MatchString(name)
	})
	if len(candidates) > 1 {
		candidates = lists.Where(candidates, aboutWebhooks.MatchString)
	}
	if len(candidates) != 1 {
		return ""
	}
	return candidates[0]
}

func mountsPairFile(backend *inventory.Backend, secret string) bool {
	isPairFile := func(mount corev1.VolumeMount) bool { return mount.SubPath == corev1.TLSPrivateKeyKey }
	return slices.ContainsFunc(backend.Servers, func(server webhooks.Server) bool { return slices.ContainsFunc(server.Mounts(secret), isPairFile) })
}

// annotation takes nil for an object with none.
func annotation(object *unstructured.Unstructured, key string) string {
	if object == nil {
		return ""
	}
	return objects.TextAt(object.Object, "metadata", "annotations", key)
}
