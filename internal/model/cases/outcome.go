package cases

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Outcome is the API server's answer to a case.
type Outcome struct {
	Verdict Verdict
	Webhook string // that denied, panicked or could not be called
	Message string
	// ByPolicy is set if Webhook is the name of an admission policy, whoever's that is.
	ByPolicy bool
	Warnings []string
	Object   map[string]any // as it would be stored; nil if one of its name exists
	// Hidden is set for a failed call that failurePolicy Ignore let the request get past.
	Hidden bool
	// Direct is set if the answer came by the direct line to the pods, and the API server has not confirmed it.
	Direct bool
	// ChangedBy names the mutating entries whose patch changed the object. Only the direct line knows them.
	ChangedBy []string
	// DeniedBy names all validating entries that denied it, of which Webhook is only one. Only the direct line knows them.
	DeniedBy []string
	// Unvalidated is set for a direct answer about a built-in kind, which only the API server can default and validate.
	Unvalidated bool
	// Spoiled is set for a direct refusal of an object that the schema would have let through without its mutators.
	Spoiled bool
}

// Only the start of a message tells these apart: a denial may carry any status code.
var (
	denial     = regexp.MustCompile(`(?s)^admission webhook "([^"]+)" denied the request(?::| without explanation)\s*(.*)`)
	failedCall = regexp.MustCompile(`(?s)^Internal error occurred: failed calling webhook "([^"]+)": (.*)`)
	conversion = regexp.MustCompile(`(?s)conversion webhook for .* (failed:|returned) .*`)
	bySchema   = regexp.MustCompile(`^(\S+ "[^"]*" is invalid: |\S+ in version "[^"]+" cannot be handled as a |.*strict decoding error: )`)
)

// Classify reads the message of an error that the API server returned.
func Classify(message string) Outcome {
	if match := denial.FindStringSubmatch(message); match != nil {
		if strings.HasPrefix(match[2], "panic:") {
			return Outcome{Verdict: Panicked, Webhook: match[1], Message: match[2]}
		}
		return Outcome{Verdict: Denied, Webhook: match[1], Message: match[2]}
	}
	if match := failedCall.FindStringSubmatch(message); match != nil {
		return Outcome{Verdict: CallFailed, Webhook: match[1], Message: match[2]}
	}
	if outcome, isPolicys := classifyPolicy(message); isPolicys {
		return outcome
	}
	if bySchema.MatchString(message) {
		return Outcome{Verdict: Refused, Message: message}
	}
	// The API server puts other words before it, such as those of server-side apply.
	if found := conversion.FindString(message); found != "" {
		return Outcome{Verdict: CallFailed, Message: found}
	}
	return Outcome{Verdict: Other, Message: message}
}

func (o Outcome) String() string {
	switch {
	case o.Verdict == Accepted:
		return "that it was accepted"
	case o.Verdict == Denied && o.ByPolicy:
		return fmt.Sprintf("a denial by the policy %s: %s", o.Webhook, o.Message)
	case o.Verdict == Denied:
		return fmt.Sprintf("a denial by %s: %s", o.Webhook, o.Message)
	case o.Verdict == Refused:
		return "a refusal by the schema: " + o.Message
	case o.ConversionFailed():
		return "a failed conversion: " + o.Message
	case o.Hidden:
		return fmt.Sprintf("%s (%s), which failurePolicy Ignore hid: %s", o.Verdict, o.Webhook, o.Message)
	case o.Webhook != "":
		return fmt.Sprintf("%s (%s): %s", o.Verdict, o.Webhook, o.Message)
	}
	return fmt.Sprintf("%s: %s", o.Verdict, o.Message)
}

// JudgeVerdict holds if the outcome is the expected verdict, for the expected reason.
func (c *Case) JudgeVerdict(outcome Outcome) error {
	wanted := fmt.Sprintf("%s to be %s", c, c.Expect)
	switch {
	case c.Deletes:
		wanted = "the deletion of " + wanted
	case c.Subresource != "":
		wanted = fmt.Sprintf("the request to the %s subresource, %s", c.Subresource, wanted)
	case c.Base != nil:
		wanted = "the update " + wanted
	}
	if advice := outcome.NamespaceAdvice(); advice != "" && c.Expect == Accepted {
		return remedy.With(assert.Wanted(wanted, "%s", outcome), advice)
	}
	if outcome.Verdict != c.Expect {
		return remedy.With(assert.Wanted(wanted, "%s", outcome), outcome.Advice())
	}
	const reasonAdvice = "Have the denial name the field or give the message that the case expects, or correct the case."
	for _, field := range c.Fields {
		if !outcome.NamesField(field) {
			return remedy.With(assert.Wanted(wanted+" at "+field, "%s", outcome), reasonAdvice)
		}
	}
	if !strings.Contains(outcome.Message, c.Message) {
		return remedy.With(assert.Wanted(fmt.Sprintf("%s with %q", wanted, c.Message), "%s", outcome), reasonAdvice)
	}
	return nil
}

// Judge is JudgeVerdict, and also asks for the expected warnings and mutations.
func (c *Case) Judge(outcome Outcome) error {
	if err := c.JudgeVerdict(outcome); err != nil {
		return err
	}
	const warningAdvice = "Return the warnings that the case expects from the handler, or correct the case."
	if c.NoWarnings && len(outcome.Warnings) > 0 {
		return remedy.With(assert.Wanted(fmt.Sprintf("no warning for %s", c), "%q", outcome.Warnings), warningAdvice)
	}
	for _, text := range c.Warnings {
		if !slices.ContainsFunc(outcome.Warnings, func(warning string) bool { return strings.Contains(warning, text) }) {
			return remedy.With(assert.Wanted(fmt.Sprintf("a warning with %q for %s", text, c), "the warnings %q", outcome.Warnings), warningAdvice)
		}
	}
	if (c.Defaults != nil || len(c.Removes)+len(c.Keeps) > 0) && outcome.Object == nil {
		return fmt.Errorf("%s is on the cluster already, so its defaults cannot be seen; give the case another name", c)
	}
	return cmp.Or(c.JudgeDefaults(outcome), c.judgeFields(outcome))
}

// NamesField finds the whole path, perhaps behind a prefix such as the kind. A path does not match
// a longer one below it.
func (o Outcome) NamesField(field string) bool {
	return regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(field) + `($|[^\w.\[]|\.($|\s))`).MatchString(o.Message)
}

// IsFrom reports whether the answer names one of some entries or policies.
func (o Outcome) IsFrom(entries webhooks.Entries) bool {
	return slices.ContainsFunc(entries, func(entry webhooks.Entry) bool { return entry.Name == o.Webhook && entry.IsPolicy() == o.ByPolicy })
}
