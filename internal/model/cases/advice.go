package cases

import (
	"fmt"
	"regexp"
	"strings"
)

var failureAdvice = map[Failure]string{
	NoHandler:       "Make the path in clientConfig the one that the server registers, since it has no handler at the entry's path.",
	MalformedReview: "Answer with a review of the request's apiVersion and kind, as JSON, with the request's uid in response.uid.",
	StreamAborted:   panicAdvice,
	Untrusted:       "Make the entry's caBundle hold the CA of what every pod serves.",
	WantsClientCert: "Take callers that have no certificate, since an API server presents one only if its admission configuration gives it one.",
	Unreachable:     "See that the Service's selector and targetPort lead to a server that listens, since no pod took the connection.",
	TimedOut:        "See that the handler answers within timeoutSeconds, and that nothing drops the API server's packets.",
	HungUp:          hangUpAdvice,
	ConnectionReset: hangUpAdvice,
}

const hangUpAdvice = "Look in the server's log for a panic or an exit, since it hung up without an answer."

const panicAdvice = "Mend the panic, whose stack trace is in the operator's log in the diagnostics."

const conversionAdvice = "Have the conversion take every value that this version accepts, and keep in an annotation what the other version cannot express."

// badPatch matches the words of the API server and of its library for JSON patches.
var badPatch = regexp.MustCompile(`(?i)patch|operation does not apply|missing (path|key|value)|invalid index|nonexistent key`)

// ConversionFailed reports whether the call that failed was to a conversion webhook, which the API server does not name.
func (o Outcome) ConversionFailed() bool {
	return o.Verdict == CallFailed && o.Webhook == "" && strings.HasPrefix(o.Message, "conversion webhook for ")
}

// Unconvertible reports whether a conversion webhook was reached, and could not convert the object.
func (o Outcome) Unconvertible() bool { return o.ConversionFailed() && o.Failure() == UnknownFailure }

// Advice says what to do where the outcome is not the expected one, or nothing if the outcome does not show its cause.
func (o Outcome) Advice() string {
	switch o.Verdict {
	case Accepted:
		return "Connect the validation of this field to the handler, or correct the case."
	case Denied:
		return "Correct its rule if the handler denies this object wrongly, or else the case."
	case Refused:
		return "Correct the case or the schema, since the API server's own validation refuses this object."
	case Panicked:
		return panicAdvice
	case Unevaluated:
		return o.evaluationAdvice()
	case CallFailed:
		if o.Unconvertible() {
			return conversionAdvice
		}
		return failureAdvice[o.Failure()]
	}
	if o.Broke() && badPatch.MatchString(o.Message) {
		return "Have the mutator's patch add a map or a list before adding to it, and touch only paths that the request's object has."
	}
	if o.Verdict == Other && strings.Contains(o.Message, "not found") {
		return "List the objects that the case refers to under casePrerequisites."
	}
	return ""
}

// Broke reports whether a handler panicked, gave no usable answer, or returned a patch that does not apply, or a policy failed to evaluate.
func (o Outcome) Broke() bool {
	return o.Verdict == Panicked || o.Verdict == Unevaluated || o.Verdict == CallFailed || o.Verdict == Other && strings.HasPrefix(o.Message, "Internal error occurred:")
}

// LacksRequired reports whether the schema refused an object for want of a field. A handler that returns its
// Go types whole brings that about in one that had left the field's parent out, and so was of no use anyway.
func (o Outcome) LacksRequired() bool {
	return o.Verdict == Refused && (strings.Contains(o.Message, "Required value") || strings.Contains(o.Message, `Invalid value: "null"`))
}

// decodingErrors are the words of encoding/json, apimachinery and controller-runtime.
var decodingErrors = regexp.MustCompile(`there is no content to decode|unexpected end of JSON input|cannot unmarshal|` +
	`couldn't get version/kind|no kind "[^"]*" is registered|Object 'Kind' is missing|quantities must match the regular expression|` +
	`^time: (invalid duration|unknown unit|missing unit)|^parsing time "|(?i:(unable to|could not|couldn't|cannot|failed to|error) (decod|unmarshal|deserializ))`)

// Undecodable reports whether a denial says only that the handler could not read the request.
func (o Outcome) Undecodable() bool {
	return o.Verdict == Denied && !o.ByPolicy && decodingErrors.MatchString(o.Message)
}

// noBase begins the message of an update that was never sent.
const noBase = "its base "

// WithoutBase is the outcome of an update whose base could not be stored.
func WithoutBase(base *Case, stored Outcome) Outcome {
	return Outcome{Verdict: Other, Message: fmt.Sprintf("%s%s could not be stored: found %s", noBase, base, stored)}
}

// LacksBase reports whether the outcome is one of WithoutBase.
func (o Outcome) LacksBase() bool { return o.Verdict == Other && strings.HasPrefix(o.Message, noBase) }

// HasUnknownField reports whether the object was refused for a field that the schema does not have.
func (o Outcome) HasUnknownField() bool {
	return o.Verdict == Refused && strings.Contains(o.Message, "strict decoding error: unknown field")
}
