package cases

import (
	"regexp"
	"strings"
)

var failureAdvice = map[Failure]string{
	NoHandler:       "The server has no handler at the entry's path. Make the path in clientConfig the one that the server registers.",
	MalformedReview: "Answer with a review of the request's apiVersion and kind, as JSON, with the request's uid in response.uid.",
	StreamAborted:   panicAdvice,
	Untrusted:       "The API server does not trust the certificate. Make the entry's caBundle hold the CA of what every pod serves.",
	Unreachable:     "No pod took the connection. See that the Service's selector and targetPort lead to a server that listens.",
	TimedOut:        "The call timed out. See that the handler answers within timeoutSeconds, and that nothing drops the API server's packets.",
	HungUp:          hangUpAdvice,
	ConnectionReset: hangUpAdvice,
	UnknownFailure:  "The call to the webhook failed. Read the operator's log in the diagnostics.",
}

const hangUpAdvice = "The server hung up without an answer. Look in its log for a panic or an exit."

const panicAdvice = "The handler panics on this object. Its stack trace is in the operator's log, in the diagnostics."

// Advice says what to do where the outcome is not the expected one.
func (o Outcome) Advice() string {
	switch o.Verdict {
	case Accepted:
		return "Connect the validation of this field to the handler, or correct the case."
	case Denied:
		return "The handler denies this object. Correct its rule, or the case."
	case Refused:
		return "The API server's own validation refuses this object. Correct the case, or the schema."
	case Panicked:
		return panicAdvice
	case CallFailed:
		return failureAdvice[o.Failure()]
	}
	if o.Broke() {
		return "The API server could not use the mutator's patch. Add a map or a list before adding to it, and patch only paths that the request's object has."
	}
	return "Send the case with `kubectl create --dry-run=server`. If it refers to other objects, list those under casePrerequisites."
}

// Broke reports whether a handler panicked, gave no usable answer, or returned a patch that does not apply.
func (o Outcome) Broke() bool {
	return o.Verdict == Panicked || o.Verdict == CallFailed || o.Verdict == Other && strings.HasPrefix(o.Message, "Internal error occurred:")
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
	return o.Verdict == Denied && decodingErrors.MatchString(o.Message)
}

// particulars are the values, addresses and numbers in a message.
var particulars = regexp.MustCompile(`(Invalid|Unsupported|Duplicate) value: ("(\\.|[^"\\])*"|\{.*?\}+|\[.*?\]+|[^:]*)|"(\\.|[^"\\])*"|0x[0-9a-f]+|-?\d+`)

// Cause is the same for outcomes that differ only in the values that they quote.
func (o Outcome) Cause() string {
	return string(o.Verdict) + " " + o.Webhook + " " + particulars.ReplaceAllString(o.Message, "$1")
}
