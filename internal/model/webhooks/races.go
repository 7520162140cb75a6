package webhooks

import (
	"bytes"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
)

const (
	// StartGrace is how long a pod may take to answer once its probes say yes. It covers the instant between two listeners' starts.
	StartGrace = time.Second
	// StopGrace is how long a busy cluster may still route to a pod that has been told to stop.
	StopGrace = time.Second
)

// Start is what a new pod has said, when its probes were asked directly and it was sent reviews.
type Start struct {
	Endpoint
	Pod string
	// SaidYes is set once all its probes have succeeded, and Answered once it has then answered with a trusted certificate.
	SaidYes, Answered bool
	// Reviews counts those that it was sent. With none, a handshake was all.
	Reviews int
	// Failure is why it could not answer for the whole of StartGrace, while its requests to the API server were held.
	Failure error
	// AwaitsBundle is set if that failure is only the lack of a caBundle that the pod itself is to write.
	AwaitsBundle bool
	// EarlyLeaf is set if, once it had answered, it served another leaf that its own caBundle did not trust yet.
	EarlyLeaf error
	// Err is the last reason why it could not be asked.
	Err error
}

// IsDecided is false while a bundle is awaited, since only its arrival shows that the pod writes it.
func (s Start) IsDecided() bool { return s.Answered || s.Failure != nil && !s.AwaitsBundle }

// Stop is what a pod has answered from the moment that it was told to stop.
type Stop struct {
	Pod string
	// Answered counts the calls that it answered within StopGrace.
	Answered int
	// Failure is that of the first that it did not, which was made After so long.
	Failure string
	After   time.Duration
	// Err is set if it could not be called.
	Err error
}

// SecretCanBeLate reports whether a first install can start the backend's containers before its Secret holds a pair.
// Where it can, data is what the Secret holds until then, or nil if it does not exist.
func (b *Backend) SecretCanBeLate(shipped []*unstructured.Unstructured) (data map[string][]byte, canBeLate bool) {
	// An installer, a user and OLM make the Secret before the workload.
	comesLater := slices.Contains([]string{OwnerOperator, OwnerCertManager, OwnerServiceCA}, b.Owner.Name)
	if b.Secret == nil || !comesLater || shipsCertificate(shipped, b) {
		return nil, false
	}
	if !objects.Has(shipped, "Secret", b.SecretName) {
		return nil, slices.ContainsFunc(b.Servers, func(server Server) bool { return !waitsFor(server.Pod, b.SecretName) })
	}
	data = RenderedSecret(shipped, b.SecretName)
	for key := range b.Secret.Data {
		if _, isShipped := data[key]; !isShipped {
			data[key] = nil
		}
	}
	return data, true
}

// waitsFor reports whether the kubelet starts the pod's containers only once a Secret exists.
func waitsFor(pod *corev1.Pod, secret string) bool {
	needsIt := func(variable corev1.EnvVar) bool {
		return variable.ValueFrom.SecretKeyRef.Name == secret && !ptr.Deref(variable.ValueFrom.SecretKeyRef.Optional, false)
	}
	return slices.Contains(lists.Gather(pod.Spec.Volumes, objects.RequiredSecrets), secret) ||
		slices.ContainsFunc(lists.Gather(pod.Spec.Containers, objects.SecretVariables), needsIt)
}

// FilledLater lists the backend's admission entries that the package ships with another bundle than they have now.
func (b *Backend) FilledLater(shipped Entries) Entries {
	return b.Entries.OfType(Validating, Mutating).Where(func(entry Entry) bool {
		asShipped, isShipped := shipped.Find(entry)
		return isShipped && !bytes.Equal(asShipped.Bundle(), entry.Bundle())
	})
}

// IsOperator reports whether the operator's own pods make the certificate.
func (o Owner) IsOperator() bool { return o.Name == OwnerOperator }

// RiskWithoutTrust says when a pod that is Ready without trust does harm, with the backend's owner.
func (b *Backend) RiskWithoutTrust() string {
	switch b.Owner.Name {
	case OwnerCertManager:
		return "While cert-manager's cainjector is down or behind, an install or an upgrade reports success, and the objects that follow are refused."
	case OwnerServiceCA:
		return "While OpenShift's service CA operator is down or behind, an install reports success, and the objects that follow are refused."
	case OwnerOLM:
		return "If a caBundle is edited or is not yet written, OLM reports Succeeded while every call fails."
	case OwnerInstaller:
		return "If an upgrade replaces the certificate, or its hook fails before it fills the caBundle, the rollout replaces working pods with useless ones, and reports success."
	case OwnerUser:
		return "If somebody supplies a new certificate and forgets the caBundle, the next rollout replaces working pods with useless ones, and reports success."
	}
	return "If a sync blanks the caBundle, or the operator cannot write it, a rollout reports success while every call fails."
}
