// Package webhooks is what a check sees of an operator's webhooks. It is data alone; package assert has judgments for it.
package webhooks

import (
	"crypto/x509"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
)

// Snapshot is an operator's webhooks at one moment. It is a copy, so changing it changes nothing else.
type Snapshot struct {
	At      time.Time
	Entries []Entry
	// Backends are those of the entries that lead to a Service.
	Backends []Backend
}

// The types of entry.
const (
	Validating = "validating"
	Mutating   = "mutating"
	Conversion = "conversion"
)

// Entry is one place where the API server is told to call a webhook.
type Entry struct {
	// ValidatingWebhook holds a mutating entry's fields too, and a conversion entry's ClientConfig under its CRD's name.
	admissionv1.ValidatingWebhook
	Type string
	// Holder names the configuration or the CRD.
	Holder string
}

// Backend is all that stands behind one port of a Service.
type Backend struct {
	// DNSName is the name that the API server verifies.
	DNSName string
	Port    int32
	Entries []Entry
	// Service and Secret are nil if they do not exist. The Secret holds the serving key, so print none of it.
	Service *corev1.Service
	Secret  *corev1.Secret
	// Servers leave out the pods that are terminating.
	Servers []Server
}

// Server is a pod of a backend, with the result of a new handshake.
type Server struct {
	Pod  *corev1.Pod
	Port int32
	// Chain is what it presented, leaf first, unless Err is set.
	Chain []*x509.Certificate
	Err   error
}
