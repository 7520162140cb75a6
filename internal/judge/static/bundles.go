package static

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/pkg/assert"
)

const bundleMatches = "cabundle-matches"

const injectFromSecret = "cert-manager.io/inject-ca-from-secret"

// injectionSwitches are the further annotations on which cert-manager or OpenShift fills a caBundle.
var injectionSwitches = []string{"cert-manager.io/inject-apiserver-ca", "service.beta.openshift.io/inject-cabundle", "service.alpha.openshift.io/inject-cabundle"}

func hasInjectionSwitch(holder *unstructured.Unstructured) bool {
	return slices.ContainsFunc(injectionSwitches, func(key string) bool { return strings.EqualFold(annotation(holder, key), "true") })
}

// holding is those of one holder's entries that lead to one backend.
type holding struct {
	backend *inventory.Backend
	holder  *unstructured.Unstructured
	entries webhooks.Entries
}

func (j *judge) bundles() {
	for _, backend := range j.Backends {
		if backend.ByOLM || backend.Presumed || backend.Service == nil {
			continue
		}
		for _, ref := range backend.Entries.Holders() {
			entries := backend.Entries.Where(func(entry webhooks.Entry) bool { return entry.Holder == ref })
			j.bundlesOf(holding{backend, j.HolderOf(entries[0]), entries})
		}
	}
}

func (j *judge) bundlesOf(h holding) {
	found := j.pairs[h.backend]
	isInjected := hasInjectionSwitch(h.holder)
	podsMayFill := j.SomeMay(inventory.Change, h.entries[0].Holder)
	reference := annotation(h.holder, webhooks.InjectFrom)
	isShipped := found.owner == webhooks.OwnerInstaller && !j.isPlaceholder(h.backend, found)
	switch {
	case reference != "" && (found.owner == webhooks.OwnerCertManager || found.owner == "" && !podsMayFill && !isInjected):
		j.injection(h, reference)
		j.filledBundle(h.holder, h.entries, "cert-manager")
	case annotation(h.holder, injectFromSecret) != "":
		j.injectionFromSecret(h)
		j.filledBundle(h.holder, h.entries, "cert-manager")
	case isInjected:
		j.filledBundle(h.holder, h.entries, "an injector")
	case isShipped && (!podsMayFill || len(h.entries[0].Bundle()) > 0):
		installed := withPair(h.backend, found)
		installed.Entries = h.entries
		j.add(Fault, bundleMatches, h.holder, webhooks.Walk(installed, j.Now).First(webhooks.Trust))
	case podsMayFill && found.owner != webhooks.OwnerUser:
		j.unseen(bundleMatches, nil, "the package's pods may fill the caBundles for %s; whether they do was not judged", h.backend)
		j.filledBundle(h.holder, h.entries, byOperator)
	case !podsMayFill:
		j.neverFilled(h)
	}
}

// injection holds if the annotation names a Certificate with the same root as the one that is served.
func (j *judge) injection(h holding, reference string) {
	const advice = "Make " + webhooks.InjectFrom + " name the serving Certificate as it is rendered, as NAMESPACE/NAME."
	injected, served := j.CertificateNamed(reference), j.pairs[h.backend].certificate
	switch {
	case injected == nil && len(j.Certificates) == 0 && j.Scenario == nil:
		j.unseen(bundleMatches, h.holder, "the Certificate %s is not in the package, and has to be on the cluster", reference)
	case injected == nil:
		j.fault(bundleMatches, h.holder, assert.Wanted(webhooks.InjectFrom+" to name a Certificate of the package", "%s, which is none", reference), advice)
	case served == nil:
	case j.RootOf(injected) != nil && j.RootOf(served) != nil && j.RootOf(injected) != j.RootOf(served):
		j.fault(bundleMatches, h.holder, assert.Wanted("the CA of the Certificate "+served.Name, "that of %s, which has another", reference), advice)
	}
}

func (j *judge) injectionFromSecret(h holding) {
	reference := annotation(h.holder, injectFromSecret)
	namespace, secret, _ := strings.Cut(reference, "/")
	switch {
	case j.isBroughtAbout(namespace, secret):
	case j.pairs[h.backend].owner == webhooks.OwnerCertManager && j.RootOf(j.pairs[h.backend].certificate) != nil:
		j.fault(bundleMatches, h.holder, assert.Wanted(injectFromSecret+" to name a Secret of the package", "%s, which is none", reference),
			"Make the annotation name the serving Secret, as NAMESPACE/NAME.")
	default:
		j.unseen(bundleMatches, h.holder, "the Secret %s, from which its CA is injected, is not in the package", reference)
	}
}

// neverFilled is for bundles that stay as they are shipped.
func (j *judge) neverFilled(h holding) {
	const advice = "Have the CA written into every entry of every configuration and CRD, with " + webhooks.InjectFrom + " or by the operator."
	found := j.pairs[h.backend]
	empty := h.entries.Where(func(entry webhooks.Entry) bool { return len(pki.Parse(entry.Bundle())) == 0 })
	// Whoever brings the Secret is meant to bring its CA too.
	isLeftToUser := j.Scenario == nil && found.owner == "" && found.secret != "" && j.Find("Secret", h.backend.Namespace, found.secret) == nil &&
		len(j.makersOf(h.backend.Workloads[0], found.secret)) == 0
	switch {
	case len(empty) > 0 && isLeftToUser:
		j.unseen(bundleMatches, h.holder, "it has no caBundle, and the package makes no certificate; both are left to whoever installs it")
	case len(empty) > 0:
		j.fault(bundleMatches, h.holder, assert.Wanted("a caBundle in "+some(empty), "no certificate in it, no injection annotation, and no pod that may write one"), advice)
	case found.owner == webhooks.OwnerCertManager && j.RootOf(found.certificate) != nil:
		pasted := pki.Describe(pki.Parse(h.entries[0].Bundle())...)
		j.fault(bundleMatches, h.holder, assert.Wanted("the CA that cert-manager makes at each install", "a fixed caBundle of %s", pasted), advice)
	case found.owner != webhooks.OwnerUser:
		j.unseen(bundleMatches, h.holder, "its caBundle is fixed, and the certificate is not in the package; whether they fit was not judged")
	}
}
