package check

import "github.com/hookproof/hookproof/internal/model/webhooks"

// onlyPolicies is why a check that NeedsWebhook is skipped.
const onlyPolicies = "the package has only admission policies, and no webhook with a Service, pods or a certificate"

// HasOnlyPolicies reports whether admission policies did all the work in the first install.
func (f Facts) HasOnlyPolicies() bool { return f.Baseline.HasOnlyPolicies() }

// NarrowBypass is a Bypass of just these entries and policies, with the other policies left in force.
type NarrowBypass struct{ Entries webhooks.Entries }

// ClosedPolicies has some validating policies fail closed for the harness's dry runs, which shows the errors that failurePolicy Ignore hides.
type ClosedPolicies struct{ Policies webhooks.Entries }

func (NarrowBypass) isFault()   {}
func (ClosedPolicies) isFault() {}
