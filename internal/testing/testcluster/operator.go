package testcluster

import (
	"crypto/x509"
	"encoding/base64"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Operator says how the pods behind a Service behave. With the zero value they keep a Secret of the
// Service's name and the bundles in order, deny a spec.size above 10 at the path /admit, default
// spec.colour at /mutate, convert at /convert, and are Ready only while they are trusted.
// They hang up on a deletion.
type Operator struct {
	// NeverReloads has each pod keep its first pair.
	NeverReloads bool
	// SwapsCA replaces the bundle's CA in one write.
	SwapsCA bool
	// KeepsNoSecret leaves the Secret to somebody else.
	KeepsNoSecret bool
	// IgnoresCRDs leaves the bundles of conversion entries as they are, and is Ready all the same.
	IgnoresCRDs bool
	// ListensOnLoopback has a port-forward reach the pods, and nothing else.
	ListensOnLoopback bool
	// MutatesEachTime appends the default colour to the colour that a widget has.
	MutatesEachTime bool
	// MutationDropsNote has the mutator lose spec.note.
	MutationDropsNote bool
	// ConversionDropsNote loses spec.note on the way to the second version.
	ConversionDropsNote bool
	// Drains has a pod that is gone go on answering a port-forward.
	Drains bool
	// Handler, if set, answers the requests that reach a pod by a port-forward.
	Handler http.Handler
	// Renews, if set, says when a Secret that is not sound is made anew. A pod is starting until it has a pair.
	Renews func(secret *corev1.Secret, isStarting bool) bool
}

// CertificateKeeper is the one ServiceAccount that may write Secrets.
const CertificateKeeper = "keeper"

func (c *Cluster) operate() {
	kept := c.entries()
	if c.operator.IgnoresCRDs {
		kept = kept.OfType(webhooks.Validating, webhooks.Mutating)
	}
	backends := webhooks.Group(kept)
	for _, pod := range list[corev1.Pod](c, objects.Pods, "") {
		if pod.Status.Phase != corev1.PodRunning {
			continue
		}
		ready := corev1.ConditionTrue
		for _, backend := range backends {
			if webhooks.ContainsPod(c.podsBehind(backend.Endpoint), pod) && !c.serve(pod, backend) {
				ready = corev1.ConditionFalse
			}
		}
		// Its configuration may be yet to come.
		if len(objects.MountedSecrets(pod)) > 0 && c.served[pod.UID] == nil {
			ready = corev1.ConditionFalse
		}
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
		c.putTyped(objects.PodRef(pod), pod)
	}
}

// serve does one pod's work for a backend, and reports whether the pod is trusted.
func (c *Cluster) serve(pod *corev1.Pod, backend *webhooks.Backend) bool {
	data := c.keepSecret(backend, c.served[pod.UID] == nil)
	for _, entry := range backend.Entries {
		c.keepBundle(entry, pki.Parse(data["ca.crt"]))
	}
	if c.served[pod.UID] == nil || !c.operator.NeverReloads {
		c.served[pod.UID] = pki.FindPair(pki.Parse(data["tls.crt"]), data["tls.key"])
	}
	if c.served[pod.UID] == nil {
		return false
	}
	// With the bundles as they are now, so that a repair never makes it unready.
	now := webhooks.Backend{Endpoint: backend.Endpoint, Entries: c.entries().Where(func(entry webhooks.Entry) bool {
		own, isNamed := backend.Entries.Find(entry)
		return isNamed && own.Holder == entry.Holder
	})}
	return now.Trusts([]*x509.Certificate{c.served[pod.UID].Cert}, time.Now()) == nil
}

func (c *Cluster) keepSecret(backend *webhooks.Backend, isStarting bool) map[string][]byte {
	secret := &corev1.Secret{}
	for _, stored := range list[corev1.Secret](c, objects.Secrets, backend.Namespace) {
		if stored.Name == backend.Name {
			secret = stored
		}
	}
	data, tomorrow := secret.Data, time.Now().AddDate(0, 0, 1)
	chain := pki.Parse(data["tls.crt"])
	isSound := pki.FindPair(chain, data["tls.key"]) != nil && assert.Trusted(chain, data["ca.crt"], backend.DNSName(), tomorrow) == nil
	if isSound || c.operator.KeepsNoSecret || c.operator.Renews != nil && !c.operator.Renews(secret, isStarting) {
		return data
	}
	end := time.Now().AddDate(0, 11, 0)
	ca := pki.FindPair(pki.Parse(data["ca.crt"]), data["ca.key"])
	var err error
	if ca == nil || ca.Cert.NotAfter.Before(tomorrow) {
		ca, err = pki.NewCA("test-ca", end)
		c.must(err)
	}
	leaf, err := ca.Issue([]string{backend.DNSName()}, end)
	c.must(err)
	secret.Data = map[string][]byte{"tls.crt": pki.Encode(leaf.Cert), "ca.crt": pki.Encode(ca.Cert)}
	for name, pair := range map[string]*pki.Pair{"tls.key": leaf, "ca.key": ca} {
		secret.Data[name], err = pair.KeyPEM()
		c.must(err)
	}
	c.putTyped(objects.SecretRef(backend.Namespace, backend.Name), secret)
	return secret.Data
}

func (c *Cluster) keepBundle(entry webhooks.Entry, authorities []*x509.Certificate) {
	if assert.BundleHolds(entry.Bundle(), authorities) == nil || c.frozen(entry.Holder) != "" {
		return
	}
	if !c.operator.SwapsCA {
		authorities = append(authorities, pki.Without(pki.Parse(entry.Bundle()), authorities)...)
	}
	holder := c.objects[entry.Holder].DeepCopy()
	bundle := base64.StdEncoding.EncodeToString(pki.Encode(authorities...))
	if entry.Type() == webhooks.Conversion {
		c.must(unstructured.SetNestedField(holder.Object, bundle, "spec", "conversion", "webhook", "clientConfig", "caBundle"))
	} else {
		all := holder.Object["webhooks"].([]any)
		index := slices.IndexFunc(all, func(webhook any) bool { return webhook.(map[string]any)["name"] == entry.Name })
		c.must(unstructured.SetNestedField(all[index].(map[string]any), bundle, "clientConfig", "caBundle"))
	}
	c.put(entry.Holder, holder)
}
