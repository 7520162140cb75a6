// Package target is where a run happens: on a fresh kind cluster, on a kept one, or on somebody else's.
package target

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/addons"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Target is a Fresh, a Kept or a Guest. A run calls its methods in this order.
type Target interface {
	Labels(Needs) Labels
	// Preflight finds out whether the run can happen here. It starts and changes nothing.
	Preflight(context.Context, Needs) error
	// Start brings the cluster up, if it is not.
	Start(context.Context, Needs) error
	// Cluster is filled in by those two.
	Cluster() *Cluster
	// BeforeInstall comes once the add-ons are there. All that follows is the operator's doing.
	BeforeInstall(context.Context, Needs) error
	// Made reports whether the run has made an object. It is nil if all that is new on the cluster is the run's.
	// hasBegun says whether there is anything to look at yet.
	Made() (made func(objects.Ref) bool, hasBegun bool)
	// CleanUp must be called, whatever has happened.
	CleanUp(context.Context, Needs, Ending) (Left, error)
}

// Needs are what a run asks of its target.
type Needs struct {
	Scenario *scenario.Scenario
	// Kubernetes is the minor version.
	Kubernetes string
	// Namespace is the release's, and Reserved are the others that the run may make.
	Namespace string
	Reserved  []string
	// MadeByCluster are the objects outside Namespace that the cluster will make for the install.
	MadeByCluster []objects.Ref
	// Node is the image for a cluster of hookproof's own, and Nodes their number.
	Node     images.Component
	Nodes    int
	Provider images.Provider
	Addons   []addons.Addon
	// Shipped are the objects of both releases, as far as they can be known without a cluster.
	Shipped []*unstructured.Unstructured
}

func (n Needs) isExisting() bool { return n.Scenario.Install.Existing != nil }

// AddonImages lists those that the add-ons need.
func (n Needs) AddonImages() (components []images.Component) {
	for _, addon := range n.Addons {
		if addon.Images != nil {
			components = append(components, *addon.Images)
		}
	}
	return components
}

// Labels are a target's words for the terminal and the report.
type Labels struct {
	Where string
	// Preflight and Start name those two phases. The operator's images are built during the second.
	Preflight, Start string
}

// Ending is how a run has ended.
type Ending struct {
	// Operator is nil if the set-up failed.
	Operator Removable
	// Broken is set if the run ended early, and Interrupted if the user ended it.
	Broken, Interrupted bool
	// Live ends when the run does: after that, nothing can be done in good order.
	Live context.Context
	// Phase times a part of the clean-up.
	Phase func(name string, do func() error) error
}

// Removable is an operator that can be taken off a cluster in good order.
type Removable interface {
	RemoveStored(context.Context) error
	Purge(context.Context) error
	// AwaitRestored waits until an existing operator is as sound as it was found.
	AwaitRestored(context.Context) error
}

// Left is what stays after a run.
type Left struct {
	Notes []string
	// Kubeconfig is the path of a kept cluster's.
	Kubeconfig string
}

// Refusal is a call that does not fit the cluster that it names. Nothing has been changed.
type Refusal struct{ Err error }

func (r Refusal) Error() string { return r.Err.Error() }
