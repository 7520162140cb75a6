// Package check says what a check is, how it sees the operator, and how it is run.
package check

import (
	"context"
	"fmt"
	"regexp"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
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
	// Probes sends requests to a working install. It stores objects and plants a Bypass only where Facts allow it.
	Probes
	// Disrupts starts from a healthy install, and may do anything to it.
	Disrupts
	// Replaces starts from a cleared cluster, and makes its own install.
	Replaces
)

// A run has one check of each of these, so no new check takes them.
const (
	// Installs is the first check.
	Installs Effect = -1
	// Concludes judges the whole run, and so comes last.
	Concludes = Replaces + 1
)

// Check is one property of an operator.
type Check struct {
	ID     string
	Level  Level
	Effect Effect
	// Revision is the one in which it came. The default is 1.
	Revision int
	// StepsSince is the revision that divided it into steps, if it had none at first. Older reports have only the whole.
	StepsSince int
	// Needs are checks whose failure would make this one's say nothing new.
	Needs []string
	// NeedsWebhook is set if it is about a webhook's calls, Service, pods or certificate. A package with only admission policies skips it.
	NeedsWebhook bool
	// Follows names a check whose install a check that Replaces can go on with, to save time; see T.Follows.
	Follows string
	// Upgrades is set if it installs the earlier release, whose images are built only then.
	Upgrades bool
	// GuardsEntries is set if it fails for a lost entry or rule even when an earlier check has reported the same loss.
	GuardsEntries bool

	// What `hookproof explain` and docs/checks.md say. Remedy is one sentence. It is also shown for a failure
	// that has no remedy of its own, unless that is marked by remedy.Unknown.
	Holds, How, Why, InTheField, Remedy string
	// Cure is Go source to paste, or nothing.
	Cure string
	// RemedyIf is set if Remedy is for one cause among several. It matches the messages that show that cause.
	RemedyIf *regexp.Regexp

	// Skip returns why the check does not apply, or nothing.
	Skip func(Facts) string
	// A check has one of these three.
	Run       Body
	Steps     []Step
	EachEntry func(webhooks.Entry) Step
}

// Disturbs reports whether the check needs to change or restart the operator.
func (c *Check) Disturbs() bool { return c.Effect > Probes }

// RevisionOf returns the revision in which a step came, or with no such step, the check's own.
func (c *Check) RevisionOf(step string) int { return max(c.Revision, c.step(step).Revision, 1) }

// step is empty if the check has none of that name.
func (c *Check) step(name string) Step {
	return lists.First(c.Steps, func(known Step) bool { return known.Name == name })
}

// Step is a part of a check that is judged, and can be waived, by itself.
type Step struct {
	Name string
	// Revision is set if it came later than its check.
	Revision int
	// Recommended is set if its failure only warns, though its check is required.
	Recommended bool
	Skip        func(Facts) string
	Run         Body
}

// Body returns what it established. An *assert.Mismatch among its errors is the operator's failure;
// any other error means that nothing could be judged.
type Body func(context.Context, *T) (string, error)

// T is one run of a check or a step.
type T struct {
	Operator
	// Start is the state that it starts from. A check that installs, replaces or concludes has none, unless it Follows.
	Start *webhooks.Snapshot
	// Follows is set if the check that this one follows has just passed, and its install has not been cleared.
	Follows bool

	check    *Check
	executor *Executor
	feeds    map[string]fed
	result   *report.Check
	// referred are the causes that it has left to other checks.
	referred []string
	keep     func(comment string, list []*cases.Case) string
}

// Keep writes cases that show a finding to a file of the run, and returns its name, or nothing.
func (t *T) Keep(comment string, list ...*cases.Case) string { return t.keep(comment, list) }

// Exhibit gives the diagnostics a pod as it was at an earlier failure, in place of the cluster as it is now. It does nothing for nil.
func (t *T) Exhibit(logs *objects.PodLogs) {
	if logs != nil && t.executor.Exhibit != nil {
		t.executor.Exhibit(logs)
	}
}

// Notef adds a line of evidence.
func (t *T) Notef(format string, args ...any) {
	t.result.Evidence = append(t.result.Evidence, fmt.Sprintf(format, args...))
}

// ShowTimeline adds what happened to requests during an action to the result.
func (t *T) ShowTimeline(record *Record) { t.result.Timeline = record.Timeline() }

// ShowDifferences adds those from the earlier release to the result.
func (t *T) ShowDifferences(differences []report.Difference) { t.result.Differences = differences }

type (
	// Skipped is the error of a check that turns out not to apply.
	Skipped string
	// NotRun is the error of a check that applies, but lacks something that it needs.
	NotRun string
)

func (s Skipped) Error() string { return string(s) }
func (n NotRun) Error() string  { return string(n) }

// ErrNoBackend is the error of a check that has no webhook to look at.
const ErrNoBackend = NotRun("no entry leads to a Service; see webhooks-registered")

// Count writes a number with its noun.
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
