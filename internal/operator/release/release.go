// Package release puts an operator's package onto a cluster, changes it and takes it off again.
package release

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/operator/owners"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// State is how far the operator is on the cluster.
type State int

// The states, in the order of an install.
const (
	Absent    State = iota // nothing of it is there
	Removed                // uninstalled, with whatever that left
	Unsettled              // applied, and not known to work
	Settled                // it has worked since it was applied
)

// Release is what was last applied.
type Release struct {
	*observe.Site
	State State
	Path  install.Path
	// Owners is nil with webhooks off.
	Owners *owners.Set
	// Stored must be set before the first install.
	Stored Stored

	definition Definition
	isGuest    bool
	borrowed   borrowed
	// earlierStorage has the storage version of each CRD under the earlier release.
	earlierStorage map[string]string
}

// Stored are the objects that the run has stored through the operator.
type Stored interface {
	IsEmpty() bool
	// IsHeld reports whether the operator may be making pods for them.
	IsHeld() bool
	DropAll(context.Context) error
}

// New notes the namespaces that are there before the install. isGuest is set on somebody else's cluster.
func New(ctx context.Context, site *observe.Site, definition Definition, isGuest bool) (_ *Release, err error) {
	r := &Release{Site: site, definition: definition, isGuest: isGuest, Path: definition.Path, Owners: definition.Owners}
	// On somebody else's cluster a release is installed only into namespaces that the run makes.
	var used []string
	if !isGuest {
		used = r.Namespaces()
	}
	r.borrowed, err = findBorrowed(ctx, site.Client, used)
	return r, err
}

// Facts are those of the definition, for the release as it now stands.
func (r *Release) Facts() check.Facts {
	facts := factsOf(r.definition.Scenario, r.Path, r.definition.Owners)
	facts.Shipped = r.Shipped()
	return facts
}

// Namespace is the one that it is installed into.
func (r *Release) Namespace() string { return r.Path.Describe().Namespace }

// IsRelocated reports whether that is another than the scenario's.
func (r *Release) IsRelocated() bool { return r.Namespace() != r.definition.Path.Describe().Namespace }

// NamespaceLabels are those that it is given. On somebody else's cluster one of them lets `down` see the install from any host.
func (r *Release) NamespaceLabels() map[string]string {
	wanted := r.definition.Scenario.Install.NamespaceLabels
	if !r.isGuest || r.definition.Existing() {
		return wanted
	}
	return labels.Merge(wanted, labels.Set{kube.OwnLabel: kube.OwnInstall})
}

// Shipped is empty for a package that does not render, which the install reports.
func (r *Release) Shipped() []*unstructured.Unstructured {
	shipped, _ := r.Path.Objects()
	return shipped
}

// Namespaces are the one that the release is installed into, those that it ships, and those in which it runs pods.
func (r *Release) Namespaces() []string {
	names := []string{r.Namespace()}
	for _, object := range r.Shipped() {
		name := object.GetNamespace()
		if object.GetKind() == "Namespace" {
			name = object.GetName()
		} else if len(objects.Containers(object)) == 0 {
			continue
		}
		if name != "" && r.Observer.InScope(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
