package static

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/pkg/assert"
)

const secretValid = "secret-valid"

func (j *judge) certificates() {
	for _, backend := range j.Backends {
		switch found := j.pairs[backend]; found.owner {
		case webhooks.OwnerCertManager:
			j.certificate(backend, found.certificate)
			j.readable(backend, found.secret)
		case webhooks.OwnerServiceCA:
			j.readable(backend, found.secret)
		case webhooks.OwnerInstaller:
			j.shippedCertificate(backend, found)
		case webhooks.OwnerOLM:
		default:
			if backend.Service != nil {
				j.unseen(secretValid, nil, "the certificate of %s is not in the package, so its names and dates were not judged", backend)
			}
		}
	}
}

func (j *judge) certificate(backend *inventory.Backend, certificate *inventory.Certificate) {
	object := j.Find("Certificate", certificate.Namespace, certificate.Name)
	j.fault(secretValid, object, assert.ServesName(certificate.Leaf(j.Now), backend.DNSName(), j.Now),
		"Build the Certificate's dnsNames from the Service's real name and namespace, and issue it for server use.")
	name := certificate.Spec.IssuerRef.Name
	switch issuer := j.IssuerOf(certificate); {
	case issuer != nil:
		j.signingSecret(issuer, certificate)
	case certificate.HasPlainIssuer() && (j.Scenario != nil || j.shipsIdleIssuer()):
		j.fault(secretValid, object, assert.Wanted(fmt.Sprintf("the Issuer %s/%s", certificate.Namespace, name), "none of that name"),
			"Make issuerRef name the Issuer as it is rendered, with its prefix.")
	default:
		j.unseen(secretValid, object, "its issuer %s is not in the package, and has to be on the cluster", name)
	}
}

// signingSecret is for an Issuer that signs with the CA in a Secret.
func (j *judge) signingSecret(issuer *unstructured.Unstructured, issued *inventory.Certificate) {
	secret, _, _ := unstructured.NestedString(issuer.Object, "spec", "ca", "secretName")
	if secret == "" || !issued.HasPlainIssuer() || j.isBroughtAbout(issued.Namespace, secret) {
		return
	}
	if slices.ContainsFunc(j.Certificates, func(certificate *inventory.Certificate) bool { return certificate.Spec.IsCA }) {
		j.fault(secretValid, issuer, assert.Wanted("the Secret "+secret+", with which it signs", "that the package's CA goes into another"), "Make ca.secretName that of the CA's Certificate.")
	} else {
		j.unseen(secretValid, issuer, "the Secret %s, with which it signs, is not in the package", secret)
	}
}

// isBroughtAbout reports whether the package has a Secret, or asks a controller for it.
func (j *judge) isBroughtAbout(namespace, secret string) bool {
	return j.Find("Secret", namespace, secret) != nil || len(j.Asking(namespace, secret)) > 0
}

// shipsIdleIssuer reports whether the package has an Issuer that no Certificate uses.
func (j *judge) shipsIdleIssuer() bool {
	used := lists.Map(j.Certificates, func(certificate *inventory.Certificate) string { return certificate.Spec.IssuerRef.Name })
	isIdle := func(issuer *unstructured.Unstructured) bool { return !slices.Contains(used, issuer.GetName()) }
	return slices.ContainsFunc(objects.OfKind(j.Objects, "Issuer"), isIdle)
}

// readable finds pods that have no way to get at their Secret.
func (j *judge) readable(backend *inventory.Backend, secret string) {
	for i, workload := range backend.Workloads {
		if workload.Reads(secret) {
			isJudged := webhooks.KeyNotInVariable(withPair(backend, j.pairs[backend]), backend.Servers[i]) != nil
			if !backend.Mounts(secret) && !isJudged {
				j.unseen("secret-mounted", workload.Object, "the serving container does not mount the Secret %s; whether it gets each new pair was not judged", secret)
			}
			continue
		}
		if j.May(workload, inventory.Get, objects.SecretRef(backend.Namespace, secret)) {
			j.unseen("secret-mounted", workload.Object, "it does not mount the Secret %s, and may read it through the API; whether it does was not judged", secret)
			continue
		}
		j.fault("secret-mounted", workload.Object, assert.Wanted("a mount of the Secret "+secret+", or the right to read it", "neither"),
			"Mount the whole Secret at a folder of its own, in the container that serves the webhook.")
	}
}

// withPair is the backend as it would be with its Secret in place.
func withPair(backend *inventory.Backend, found pair) *webhooks.Backend {
	installed := *backend.Backend
	installed.SecretName, installed.Keys = found.secret, found.keys
	if found.data != nil {
		installed.Secret, installed.Owner.HasSecret = &corev1.Secret{Data: found.data}, true
	}
	return &installed
}

// isPlaceholder reports whether a shipped pair may be there only until the pods have made the real one.
func (j *judge) isPlaceholder(backend *inventory.Backend, found pair) bool {
	if owner := j.declared().Owner; owner != "" {
		return owner != webhooks.OwnerInstaller
	}
	isInBundle := assert.Trusted(pki.Parse(found.data[found.keys.Cert]), backend.Entries[0].Bundle(), "", j.Now) == nil
	return !isInBundle && j.SomeMay(inventory.Change, objects.SecretRef(backend.Namespace, found.secret)) && j.SomeMay(inventory.Change, backend.Entries[0].Holder)
}

func (j *judge) shippedCertificate(backend *inventory.Backend, found pair) {
	secret := j.Find("Secret", backend.Namespace, found.secret)
	if j.isPlaceholder(backend, found) {
		j.unseen(secretValid, secret, "the pods may replace its certificate, so that was not judged")
		return
	}
	j.add(Fault, secretValid, secret, webhooks.Walk(withPair(backend, found), j.Now).First(webhooks.Stored))
}

func (j *judge) mounts() {
	for _, backend := range j.Backends {
		found := j.pairs[backend]
		for i, workload := range backend.Workloads {
			alone := withPair(backend, found)
			alone.Servers = backend.Servers[i : i+1]
			j.add(Fault, "secret-mounted", workload.Object, webhooks.Walk(alone, j.Now).First(webhooks.Mount))
		}
	}
}
