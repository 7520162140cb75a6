package webhooks

import (
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
)

// Convert is the one operation of a conversion entry.
const Convert = "CONVERT"

// Call is an operation on an entry, as the API server counts them: by name, whatever the configuration.
type Call struct{ Type, Name, Operation string }

// Coverage is what the API server has really called.
type Coverage struct {
	// Answered counts the calls that got a well-formed answer, a denial included.
	Answered map[Call]int
	// FailedOpen counts the calls whose failure failurePolicy Ignore hid. Their Operation is empty.
	FailedOpen map[Call]int
	// FailedClosed counts the calls whose failure made a request fail. Their Operation is empty too.
	FailedClosed map[Call]int
	// Started is when the API server began to count. It tells one of several from another.
	Started time.Time
}

// Continues reports whether an earlier reading is of the same API server, with no restart in between. The time of its
// start moves a little when the clock is corrected.
func (c Coverage) Continues(earlier Coverage) bool {
	return c.Started.Sub(earlier.Started).Abs() <= time.Second
}

// Since leaves what was counted after an earlier reading.
func (c Coverage) Since(earlier Coverage) Coverage {
	return Coverage{
		Answered: subtract(c.Answered, earlier.Answered), FailedOpen: subtract(c.FailedOpen, earlier.FailedOpen),
		FailedClosed: subtract(c.FailedClosed, earlier.FailedClosed), Started: c.Started,
	}
}

func subtract(counts, earlier map[Call]int) map[Call]int {
	rest := map[Call]int{}
	for call, count := range counts {
		if count > earlier[call] {
			rest[call] = count - earlier[call]
		}
	}
	return rest
}

// Operations lists those that the entry asks to be called on, in order.
func (e Entry) Operations() (listed []string) {
	if e.Type() == Conversion {
		return []string{Convert}
	}
	for _, operation := range allOperations {
		if slices.ContainsFunc(e.Rules, func(rule admissionv1.RuleWithOperations) bool { return listsOperation(rule, operation) }) {
			listed = append(listed, string(operation))
		}
	}
	return listed
}

// Answers counts the answered calls of one operation on an entry.
func (c Coverage) Answers(entry Entry, operation string) int {
	return c.Answered[Call{entry.Type(), entry.Name, operation}]
}

// Called returns the entries that answered on some operation.
func (c Coverage) Called(entries Entries) Entries {
	return entries.Where(func(entry Entry) bool {
		return slices.ContainsFunc(entry.Operations(), func(operation string) bool { return c.Answers(entry, operation) > 0 })
	})
}

// HiddenFailures adds up the entries' calls that failed open.
func (c Coverage) HiddenFailures(entries Entries) (failures int) {
	for _, entry := range entries {
		failures += c.FailedOpen[Call{Type: entry.Type(), Name: entry.Name}]
	}
	return failures
}

// Failures counts an entry's calls that failed, open or closed.
func (c Coverage) Failures(entry Entry) int {
	call := Call{Type: entry.Type(), Name: entry.Name}
	return c.FailedOpen[call] + c.FailedClosed[call]
}

// AllAnswers counts an entry's answered calls, whatever their operation.
func (c Coverage) AllAnswers(entry Entry) (answers int) {
	for _, operation := range entry.Operations() {
		answers += c.Answers(entry, operation)
	}
	return answers
}
