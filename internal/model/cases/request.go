package cases

import (
	"context"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// Verb is what a request does with its case.
type Verb int

// Only DryRun stores nothing for good. It stores a base meanwhile, unless Store has.
const (
	DryRun Verb = iota
	Store
	// List, Read, Replace, Apply and Label are for a stored case, in any version.
	List
	Read
	Replace
	Apply
	Label
	// WriteStatus merges the case's status into the stored object's, by the case's subresource. A resourceVersion in the case must still hold.
	WriteStatus
	// ReadPast is Read, as of the case's resourceVersion.
	ReadPast
	// Delete only asks for the deletion.
	Delete
	RemoveFinalizers
	// Remove deletes a case if it was stored, and sees it gone, whatever the operator says. Its message names any finalizers that it took off.
	Remove
)

// Request is one case to send.
type Request struct {
	Verb Verb
	Case *Case
	// Namespace, if set, takes the place of the cases' own for a dry run.
	Namespace string
	// Until, if set, has the request repeated until it gets this verdict.
	Until Verdict
	// Patient has it repeated while its call fails, until timeouts.converge has passed. Such a request is sent by itself.
	Patient bool
	// Unchecked sends it past the entries that have a Bypass.
	Unchecked bool
	// Unmask has a dry run's failed call come back as one, also where failurePolicy Ignore hides it.
	Unmask bool
}

// IsPlainDryRun reports whether the request is one dry run of the object itself, with nothing special in how it is sent.
func (r Request) IsPlainDryRun() bool {
	return r.Verb == DryRun && r.Case.Subresource == "" && r.Namespace == "" && r.Until == "" && !r.Patient && !r.Unchecked
}

// DryRuns makes a request of each case.
func DryRuns(list ...*Case) []Request {
	return lists.Map(list, func(c *Case) Request { return Request{Case: c} })
}

// Answer is what became of a request.
type Answer struct {
	Outcome
	// Selection says which entries a dry run of a user's case was due to reach.
	Selection webhooks.Selection
}

// Admitter sends requests through admission. Its error means that no answer came.
type Admitter interface {
	Admit(context.Context, ...Request) ([]Answer, error)
}
