package cases

import (
	"regexp"
	"strings"

	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// The words are those of k8s.io/apiserver, in pkg/admission/plugin/policy and pkg/admission/plugin/cel.
var (
	byValidatingPolicy = regexp.MustCompile(`(?s)^\S+ (?:"(?:\\.|[^"\\])*" )?is forbidden: ValidatingAdmissionPolicy '([^']+)'(?: with binding '[^']+')? denied request: ?(.*)`)
	byMutatingPolicy   = regexp.MustCompile(`(?s)^policy ['"]([^'"]+)['"](?: with binding '[^']+')? denied request: ?(.*)`)
	// The errors of several matchConditions come as a list.
	evaluationError = regexp.MustCompile(`(?s)^\[?(expression '.*' resulted in error: |compilation error: |failed messageExpression: |` +
		`failed to configure (policy|binding): |validation failed due to running out of cost budget|runtime cost could not be calculated|` +
		`failed to prepare \w+ variable for evaluation|unexpected internal error compiling expression)`)
)

// lacksParameters is a denial that the binding asks for, with parameterNotFoundAction.
const lacksParameters = "failed to configure binding: no params found"

// freezePrefix begins the names of the policies with which the harness holds objects in place.
const freezePrefix = "hookproof-freeze-"

// classifyPolicy reads an admission policy's refusal. A mutating policy cannot deny, so it refuses only after an error.
func classifyPolicy(message string) (outcome Outcome, isPolicys bool) {
	if match := byMutatingPolicy.FindStringSubmatch(message); match != nil {
		return Outcome{Verdict: Unevaluated, Webhook: match[1], Message: match[2], ByPolicy: true}, true
	}
	match := byValidatingPolicy.FindStringSubmatch(message)
	if match == nil || strings.HasPrefix(match[1], freezePrefix) {
		return Outcome{}, false
	}
	name, isCopy := strings.CutSuffix(match[1], webhooks.ClosedSuffix)
	outcome = Outcome{Verdict: Denied, Webhook: name, Message: match[2], ByPolicy: true}
	if evaluationError.MatchString(outcome.Message) && !strings.HasPrefix(outcome.Message, lacksParameters) {
		outcome.Verdict, outcome.Hidden = Unevaluated, isCopy
	}
	return outcome, true
}

func (o Outcome) evaluationAdvice() string {
	if strings.HasPrefix(o.Message, "failed to configure ") {
		return "Ship the kind that the policy's paramKind names, and give the binding's paramRef a namespace where it needs one."
	}
	return "Have the policy's expression hold for every valid object: test an optional field with has() first, and read oldObject on a deletion."
}
