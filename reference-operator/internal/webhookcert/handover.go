package webhookcert

import (
	"crypto/x509"
	"encoding/base64"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// During a change of source the pods of two sources serve at once, and the bundle must trust both.
const (
	// sourceAnnotation names, on the owner, the source that the release wants, and on a configuration the one that wrote it.
	sourceAnnotation = "webhookcert/source"
	// overlapAnnotation holds the time until which a configuration keeps the last source's CAs.
	overlapAnnotation = "webhookcert/overlap-until"
	// overlap leaves time for a slow rollout.
	overlap = time.Hour
)

// errSuperseded keeps a pod of the last source from undoing what the new pods register.
var errSuperseded = errors.New("the release has changed to another source")

// handOver marks a configuration with its source, and returns the CAs of the live one that must stay for now.
func handOver(wanted, live *unstructured.Unstructured, source Source, now time.Time) (kept []*x509.Certificate) {
	annotations := wanted.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[sourceAnnotation] = string(source)
	until, _ := time.Parse(time.RFC3339, live.GetAnnotations()[overlapAnnotation]) // with none, there is no overlap
	if last := live.GetAnnotations()[sourceAnnotation]; last != "" && last != string(source) {
		until = now.Add(overlap)
	}
	if now.Before(until) {
		annotations[overlapAnnotation] = until.UTC().Format(time.RFC3339)
		kept = trustedBy(live)
	}
	wanted.SetAnnotations(annotations)
	return kept
}

func trustedBy(configuration *unstructured.Unstructured) (authorities []*x509.Certificate) {
	entries, _ := configuration.Object["webhooks"].([]any)
	for _, entry := range entries {
		encoded, _, _ := unstructured.NestedString(entry.(map[string]any), "clientConfig", "caBundle")
		bundle, _ := base64.StdEncoding.DecodeString(encoded) // the API server encoded it
		authorities = append(authorities, decode(bundle)...)
	}
	return authorities
}

// withCAs adds those that the bundle lacks.
func withCAs(bundle []byte, authorities []*x509.Certificate) []byte {
	for _, ca := range authorities {
		if !slices.ContainsFunc(decode(bundle), ca.Equal) {
			bundle = encode(append(decode(bundle), ca)...)
		}
	}
	return bundle
}
