package webhooks

import (
	"cmp"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Vital is a write of a kubelet or the control plane, without which a cluster does not stay alive.
type Vital struct {
	What        string
	Operation   admissionv1.OperationType
	Resource    schema.GroupVersionResource
	Subresource string
	Namespace   string
	Kind        string
	User        User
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
	leases        = schema.GroupVersionResource{Group: "coordination.k8s.io", Version: "v1", Resource: "leases"}
	tokenReviews  = schema.GroupVersionResource{Group: "authentication.k8s.io", Version: "v1", Resource: "tokenreviews"}
	accessReviews = schema.GroupVersionResource{Group: "authorization.k8s.io", Version: "v1", Resource: "subjectaccessreviews"}
)

// User is the sender of a request.
type User struct {
	Name   string
	Groups []string
}

func authenticated(name string, groups ...string) User {
	return User{Name: name, Groups: append(groups, "system:authenticated")}
}

// Controller is one of the controller manager's, such as "replicaset".
func Controller(name string) User {
	return authenticated("system:serviceaccount:kube-system:"+name+"-controller", "system:serviceaccounts", "system:serviceaccounts:kube-system")
}

// kubelet is that of any node.
var kubelet = authenticated("system:node:any", "system:nodes")

// The vital writes.
var (
	Heartbeat = Vital{
		What: "a node's heartbeat", User: kubelet, Timeout: heartbeatTimeout,
		Operation: update, Resource: leases, Kind: "Lease", Namespace: corev1.NamespaceNodeLease,
	}
	NodeStatus = Vital{
		What: "a node's status", User: kubelet, Timeout: heartbeatTimeout,
		Operation: update, Resource: objects.Nodes, Subresource: "status", Kind: "Node",
	}
	NodeRegistration = Vital{What: "a node's registration", User: kubelet, Operation: create, Resource: objects.Nodes, Kind: "Node"}
	NodeTaints       = Vital{What: "a change of a node's taints", User: Controller("node"), Operation: update, Resource: objects.Nodes, Kind: "Node"}
	LeaseRenewal     = Vital{
		What: "the renewal of a Lease in kube-system", User: authenticated("system:apiserver", "system:masters"), Timeout: leaderTimeout,
		Operation: update, Resource: leases, Kind: "Lease", Namespace: system,
	}
	Election = Vital{
		What: "the election of the controller manager", User: authenticated("system:kube-controller-manager"), Timeout: leaderTimeout,
		Operation: create, Resource: leases, Kind: "Lease", Namespace: system,
	}
	Scheduling = Vital{
		What: "the scheduling of a pod in kube-system", User: authenticated("system:kube-scheduler"),
		Operation: create, Resource: objects.Pods, Subresource: "binding", Kind: "Binding", Namespace: system,
	}
	PodStatus = Vital{
		What: "the status of a pod in kube-system", User: kubelet,
		Operation: update, Resource: objects.Pods, Subresource: "status", Kind: "Pod", Namespace: system,
	}
	ServiceEndpoints = Vital{
		What: "the endpoints of a Service in kube-system", User: Controller("endpointslice"),
		Operation: update, Resource: objects.EndpointSlices, Kind: "EndpointSlice", Namespace: system,
	}
	TokenReview  = Vital{What: "a kubelet's TokenReview", User: kubelet, Operation: create, Resource: tokenReviews, Kind: "TokenReview"}
	AccessReview = Vital{What: "a kubelet's SubjectAccessReview", User: kubelet, Operation: create, Resource: accessReviews, Kind: "SubjectAccessReview"}

	Vitals = []Vital{Heartbeat, NodeStatus, NodeRegistration, NodeTaints, LeaseRenewal, Election, Scheduling, PodStatus, ServiceEndpoints, TokenReview, AccessReview}
)

// Request is the write as the API server matches it, for an object with no labels.
func (v Vital) Request(namespaceLabels map[string]string) Request {
	request := Request{Operation: v.Operation, Resource: v.Resource, Namespace: v.Namespace, NamespaceLabels: namespaceLabels, Kind: v.Kind, User: v.User}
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

// OnNode has a kubelet's write come from that of a real node, whose writes the API server restricts to its own objects.
func (v Vital) OnNode(name string) Vital {
	if v.User.Name == kubelet.Name {
		v.User.Name = "system:node:" + name
	}
	return v
}
