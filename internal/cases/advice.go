package cases

import (
	"regexp"
	"strings"
)

// callFailures are the causes of a failed call, by the API server's words for them. The first that matches holds.
var callFailures = []struct {
	words *regexp.Regexp
	// definite is set if a Ready pod has answered, so that waiting mends nothing.
	definite bool
	advice   string
}{
	{regexp.MustCompile(`could not find the requested resource`), true,
		"The server has no handler at the entry's path. Make the path in clientConfig the one that the server registers."},
	{regexp.MustCompile(`received invalid webhook response|couldn't get version/kind|json parse error|no kind "[^"]*" is registered|expected response\.uid|response was absent|unknown format`), true,
		"Answer with a review of the request's apiVersion and kind, as JSON, with the request's uid in response.uid."},
	{regexp.MustCompile(`stream error: .*INTERNAL_ERROR`), true, panicAdvice},
	{regexp.MustCompile(`x509:`), false,
		"The API server does not trust the certificate. Make the entry's caBundle hold the CA of what every pod serves."},
	{regexp.MustCompile(`connection refused|no endpoints available|no route to host`), false,
		"No pod took the connection. See that the Service's selector and targetPort lead to a server that listens."},
	{timedOut, false,
		"The call timed out. See that the handler answers within timeoutSeconds, and that nothing drops the API server's packets."},
	// The API server calls a Service by HTTP/1.1, where a panic that net/http recovers from shows so.
	{regexp.MustCompile(`\bEOF\b`), true, hangUpAdvice},
	{regexp.MustCompile(`connection reset`), false, hangUpAdvice},
}

var timedOut = regexp.MustCompile(`deadline exceeded|Client\.Timeout|[Tt]imeout\b[^=]|[Tt]imeout$`)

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
		for _, failure := range callFailures {
			if failure.words.MatchString(o.Message) {
				return failure.advice
			}
		}
		return "The call to the webhook failed. Read the operator's log in the diagnostics."
	}
	if o.Broke() {
		return "The API server could not use the mutator's patch. Add a map or a list before adding to it, and patch only paths that the request's object has."
	}
	return "Send the case with `kubectl create --dry-run=server`. If it refers to other objects, list those under casePrerequisites."
}

// Definite reports whether the webhook itself gave an answer that is broken: a 404, a malformed review or a panic.
func (o Outcome) Definite() bool {
	for _, failure := range callFailures {
		if o.Verdict == CallFailed && failure.words.MatchString(o.Message) {
			return failure.definite
		}
	}
	return o.Verdict == Panicked
}

// Clear reports whether the request was judged, rightly or wrongly.
func (o Outcome) Clear() bool {
	return o.Verdict == Accepted || o.Verdict == Denied || o.Verdict == Refused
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

// HungUp reports whether the server took the request and ended the connection, as it does after a panic.
func (o Outcome) HungUp() bool {
	return o.Verdict == CallFailed && (o.Advice() == hangUpAdvice || o.Advice() == panicAdvice)
}

// TimedOut reports whether the call got no answer in time.
func (o Outcome) TimedOut() bool { return o.Verdict == CallFailed && timedOut.MatchString(o.Message) }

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
