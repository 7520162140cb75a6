// Package check lets an operator's own suite add checks to hookproof's. Package e2e runs them, with
// reports, waivers and the gate as for any other, and package checktest unit-tests them.
package check

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/pkg/webhooks"
)

// Check is one property of an operator. It starts from a healthy install, after hookproof's own checks.
type Check struct {
	// ID begins with x-, as none of hookproof's own ever will, and has lower-case letters, digits and hyphens.
	ID string
	// Recommended makes a failure only warn, unless the scenario is strict.
	Recommended bool
	// Disturbs must be set if it restarts the operator or renews its certificate.
	Disturbs bool
	// Remedy is shown with a failure.
	Remedy string
	// Run says what it has shown. Only an error of assert.Wanted is the operator's failure. A Skip
	// says that the check does not apply, and any other error that nothing could be judged.
	Run func(context.Context, Operator) (string, error)
}

// Skip is the error of a check that does not apply. It gives the reason.
type Skip string

func (s Skip) Error() string { return string(s) }

// Operator is the one under test. Return its errors as they are: they say whose fault it was.
type Operator interface {
	// Observe takes a snapshot.
	Observe(context.Context) (*webhooks.Snapshot, error)
	// Await returns once holds gives nil several times in a row, or its last error after timeouts.converge.
	// what completes "waited 2m for".
	Await(ctx context.Context, what string, holds func(*webhooks.Snapshot) error) error
	// Admit creates an object as a dry run, in the namespace of the scenario's cases.
	Admit(context.Context, *unstructured.Unstructured) (Answer, error)
	// Restart rolls the webhook pods, and waits until admission works again.
	Restart(context.Context) error
	// Renew has the owner make a new certificate, and waits until it is served and trusted.
	Renew(context.Context) error
	// Notef adds a line of evidence to the report.
	Notef(format string, args ...any)

	// Only hookproof implements it, so that it can gain methods.
	sealed()
}

// Verdict is what became of an object.
type Verdict string

// A failed call is no denial, also where failurePolicy Ignore let the object in.
const (
	Accepted   Verdict = "accepted"
	Denied     Verdict = "denied"      // by a webhook
	Refused    Verdict = "refused"     // by the schema, or by anything else that is no webhook
	CallFailed Verdict = "call failed" // or the handler panicked
)

// Answer is the API server's.
type Answer struct {
	Verdict Verdict
	// Selected says that some entry's rules and selectors take the object in. Without it, Accepted shows nothing.
	Selected bool
	// Webhook names the entry that denied it, or whose call failed.
	Webhook  string
	Message  string
	Warnings []string
	// Object is as it would be stored. It is nil unless it was accepted.
	Object *unstructured.Unstructured
}
