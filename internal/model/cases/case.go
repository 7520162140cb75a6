// Package cases reads admission cases: ordinary manifests whose annotations say what to expect.
package cases

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/hookproof/hookproof/internal/model/generate"
)

// Verdict is how a request ended.
type Verdict string

// A case expects one of the first three.
const (
	Accepted    Verdict = "accepted"
	Denied      Verdict = "denied"  // by a webhook or an admission policy
	Refused     Verdict = "refused" // by the schema or its CEL rules
	CallFailed  Verdict = "a failed webhook call"
	Panicked    Verdict = "a panic in the webhook"
	Unevaluated Verdict = "a policy that failed to evaluate"
	Other       Verdict = "another error"
)

// Case is one object, and what should happen when it is created, updated or deleted.
type Case struct {
	Position string // file:line
	Object   *unstructured.Unstructured
	// Base, if set, is stored first. Object is then an update of it, or is sent to its Subresource, unless the case Deletes it.
	Base        *Case
	Subresource string
	Deletes     bool
	// Namespace, if set, takes the place of the cases' usual one.
	Namespace       string
	NamespaceLabels map[string]string
	// Generated is set for one that the user did not write.
	Generated bool
	// StoredAs, if set for a base, is stored in its place, past all admission: it is what an earlier release made of it.
	StoredAs map[string]any

	Expect     Verdict
	Fields     []string
	Message    string
	Warnings   []string
	NoWarnings bool
	Defaults   map[string]any
	// Removes and Keeps are fields that mutation must take out, and must leave as they are.
	Removes, Keeps []generate.Path

	isAnnotated  bool
	updateOf     string
	since, below *version.Version
}

func (c *Case) String() string {
	return c.Object.GetKind() + "/" + cmp.Or(c.Object.GetName(), c.Object.GetGenerateName())
}

// Name is the one under which the case is stored. It is fixed even with generateName, so that the object can be found again.
func (c *Case) Name() string { return cmp.Or(c.Object.GetName(), c.Object.GetGenerateName()+"hkprf") }

// IsSame reports whether another case is stored as the same object, in whichever version.
func (c *Case) IsSame(other *Case) bool {
	return c.Name() == other.Name() && c.Namespace == other.Namespace && c.Object.GroupVersionKind().GroupKind() == other.Object.GroupVersionKind().GroupKind()
}

// Operation is the one that the API server calls entries on.
func (c *Case) Operation() admissionv1.OperationType {
	isPosted := c.Base != nil && !slices.Contains([]string{c.Base.Object.GetKind(), "Scale"}, c.Object.GetKind())
	switch {
	case c.Deletes:
		return admissionv1.Delete
	case c.Base == nil, isPosted:
		return admissionv1.Create
	}
	return admissionv1.Update
}

// With returns a generated case that is sent in the same way, with another object and no expectations.
func (c *Case) With(object map[string]any) *Case {
	return &Case{
		Position: c.Position, Object: &unstructured.Unstructured{Object: object}, Expect: Accepted, Generated: true,
		Base: c.Base, Subresource: c.Subresource, Deletes: c.Deletes, Namespace: c.Namespace, NamespaceLabels: c.NamespaceLabels,
	}
}

// Update returns a generated case that changes this one into an object.
func (c *Case) Update(object map[string]any) *Case {
	update := c.With(object)
	update.Base = c
	return update
}

// Key tells the case from any other, by its content, wherever its file is.
func (c *Case) Key() string {
	sent := []any{c.Object.Object}
	if c.Base != nil {
		sent = append(sent, c.Base.Object.Object)
	}
	if c.Deletes || c.Subresource != "" || c.Namespace != "" {
		sent = append(sent, c.Deletes, c.Subresource, c.Namespace)
	}
	content, _ := json.Marshal(sent) // it came from JSON
	return fmt.Sprintf("%s#%.4x", c, sha256.Sum256(content))
}

// AppliesTo reports whether the case is for a Kubernetes version.
func (c *Case) AppliesTo(server *version.Version) bool {
	return (c.since == nil || server.AtLeast(c.since)) && (c.below == nil || server.LessThan(c.below)) &&
		(c.Base == nil || c.Base.AppliesTo(server))
}

// AppliesToSome reports whether any version meets the ranges of both the case and its base.
func (c *Case) AppliesToSome() bool {
	earliest := []*version.Version{version.MajorMinor(1, 0), c.since}
	if c.Base != nil {
		earliest = append(earliest, c.Base.since)
	}
	return slices.ContainsFunc(earliest, func(candidate *version.Version) bool { return candidate != nil && c.AppliesTo(candidate) })
}
