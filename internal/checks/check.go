// Package checks holds the checks, one to a file, each as a value.
package checks

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/owners"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/pkg/report"
)

// Level says what a failure means for the run.
type Level string

// A recommended check only warns, unless the scenario is strict.
const (
	Required    Level = "required"
	Recommended Level = "recommended"
)

// Effect is what a check does to the install.
type Effect int

const (
	// Reads changes nothing, and runs after a failed install too, to name the cause.
	Reads Effect = iota
	// Installs is the first check of every run.
	Installs
	// Disrupts starts from a healthy install.
	Disrupts
	// Plants is Disrupts with a fault in place, during which a pod's readiness is not judged.
	Plants
	// Replaces clears the cluster and makes its own install, so it needs none to start from.
	Replaces
	// Concludes judges the whole run, and so comes last.
	Concludes
)

// Check is one property of an operator.
type Check struct {
	ID     string
	Level  Level
	Effect Effect
	// Needs are checks whose failure would make this one's say nothing new.
	Needs []string
	// Upgrades is set if it installs the earlier release, whose images are built only then.
	Upgrades bool
	// Scales is set if it begins by setting the replicas, so that the last check's need not be undone.
	Scales bool

	// What `hookproof explain` and docs/checks.md say.
	Holds, How, Why, InTheField, Remedy string

	// Skip returns why the check does not apply, or nothing.
	Skip func(*subject.Subject) string
	// A check has one of these three.
	Run       Body
	Steps     []Step
	EachEntry func(probe.Entry) Step
}

// Disturbs reports whether the check needs to change or restart the operator.
func (c *Check) Disturbs() bool { return c.Effect != Reads && c.Effect != Installs }

// Step is a part of a check that is judged, and can be waived, by itself.
type Step struct {
	Name string
	Skip func(*subject.Subject) string
	Run  Body
}

// Body returns what it established. An *assert.Mismatch among its errors is the operator's failure;
// any other error means that nothing could be judged.
type Body func(context.Context, *Trial) (string, error)

// Trial is one run of a check or a step.
type Trial struct {
	*subject.Subject
	// Start is the state that it starts from. A check that installs, replaces or concludes has none.
	Start *probe.Snapshot

	result *report.Check
}

// Notef adds a line of evidence.
func (t *Trial) Notef(format string, args ...any) {
	t.result.Evidence = append(t.result.Evidence, fmt.Sprintf(format, args...))
}

type (
	// skipped is the error of a check that turns out not to apply.
	skipped string
	// notRun is the error of a check that applies, but lacks something that it needs.
	notRun string
)

func (s skipped) Error() string { return string(s) }
func (n notRun) Error() string  { return string(n) }

const errNoBackend = notRun("no entry leads to a Service; see webhooks-registered")

// The premises of every check that needs admission to work.
var working = []string{"installs", "webhooks-registered", "secret-valid", "cabundle-matches", "served-chain-trusted"}

func needsWorking(further ...string) []string { return slices.Concat(working, further) }

// unless skips where the certificate's owner does not make a promise.
func unless(promise owners.Promise) func(*subject.Subject) string {
	return func(s *subject.Subject) string {
		reason := s.Owner.Traits().Lacks[promise]
		if reason != "" && promise == owners.RenewsLeaf && len(s.FirstCertificates) > 0 {
			reason += "; the certificate runs out on " + s.FirstCertificates[0].NotAfter.Format(time.DateOnly)
		}
		return reason
	}
}

// unlessPath skips where the install path cannot do something.
func unlessPath(ability install.Ability) func(*subject.Subject) string {
	return func(s *subject.Subject) string { return s.Path.Describe().Lacks[ability] }
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
