package webhooks

import (
	"cmp"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Vital is a write of a kubelet or the control plane, without which a cluster does not stay alive.
type Vital struct {
	What        string
	Operation   admissionv1.OperationType
	Resource    schema.GroupVersionResource
	Subresource string
	Namespace   string
	// Timeout is how long its sender waits, or 0 if it tries again until it gets through.
	Timeout time.Duration
}

const (
	// The kubelet gives a heartbeat as long as its nodeStatusUpdateFrequency.
	heartbeatTimeout = 10 * time.Second
	// A leader gives each renewal half of its renewDeadline.
	leaderTimeout = 5 * time.Second

	create, update = admissionv1.Create, admissionv1.Update
	system         = metav1.NamespaceSystem
)

var (
	nodes          = schema.GroupVersionResource{Version: "v1", Resource: "nodes"}
	leases         = schema.GroupVersionResource{Group: "coordination.k8s.io", Version: "v1", Resource: "leases"}
	endpointSlices = schema.GroupVersionResource{Group: "discovery.k8s.io", Version: "v1", Resource: "endpointslices"}
	tokenReviews   = schema.GroupVersionResource{Group: "authentication.k8s.io", Version: "v1", Resource: "tokenreviews"}
	accessReviews  = schema.GroupVersionResource{Group: "authorization.k8s.io", Version: "v1", Resource: "subjectaccessreviews"}
)

// The vital writes.
var (
	Heartbeat        = Vital{What: "a node's heartbeat", Operation: update, Resource: leases, Namespace: corev1.NamespaceNodeLease, Timeout: heartbeatTimeout}
	NodeStatus       = Vital{What: "a node's status", Operation: update, Resource: nodes, Subresource: "status", Timeout: heartbeatTimeout}
	NodeRegistration = Vital{What: "a node's registration", Operation: create, Resource: nodes}
	NodeTaints       = Vital{What: "a change of a node's taints", Operation: update, Resource: nodes}
	LeaseRenewal     = Vital{What: "the renewal of a Lease in kube-system", Operation: update, Resource: leases, Namespace: system, Timeout: leaderTimeout}
	Election         = Vital{What: "the election of the controller manager", Operation: create, Resource: leases, Namespace: system, Timeout: leaderTimeout}
	Scheduling       = Vital{What: "the scheduling of a pod in kube-system", Operation: create, Resource: objects.Pods, Subresource: "binding", Namespace: system}
	PodStatus        = Vital{What: "the status of a pod in kube-system", Operation: update, Resource: objects.Pods, Subresource: "status", Namespace: system}
	ServiceEndpoints = Vital{What: "the endpoints of a Service in kube-system", Operation: update, Resource: endpointSlices, Namespace: system}
	TokenReview      = Vital{What: "a kubelet's TokenReview", Operation: create, Resource: tokenReviews}
	AccessReview     = Vital{What: "a kubelet's SubjectAccessReview", Operation: create, Resource: accessReviews}

	Vitals = []Vital{Heartbeat, NodeStatus, NodeRegistration, NodeTaints, LeaseRenewal, Election, Scheduling, PodStatus, ServiceEndpoints, TokenReview, AccessReview}
)

// Request is the write as the API server matches it, for an object with no labels.
func (v Vital) Request(namespaceLabels map[string]string) Request {
	request := Request{Operation: v.Operation, Resource: v.Resource, Namespace: v.Namespace, NamespaceLabels: namespaceLabels}
	if v.Subresource != "" {
		request.Resource.Resource += "/" + v.Subresource
	}
	return request
}

// FailsOpenInTime holds if an entry that fails open does so before the sender of a write gives up.
func FailsOpenInTime(entry Entry, what string, senderWaits time.Duration) error {
	timeout := time.Duration(*cmp.Or(entry.TimeoutSeconds, new(int32(10)))) * time.Second
	if senderWaits == 0 || timeout < senderWaits {
		return nil
	}
	return assert.Wanted(what+" not to be held up while the operator is down",
		"a call to %s, which fails open only after %s if its pod hangs or its node is lost; the sender gives up after %s", entry, timeout, senderWaits)
}
