package cases

import "regexp"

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
	{regexp.MustCompile(`deadline exceeded|[Tt]imeout`), false,
		"The call timed out. See that the handler answers within timeoutSeconds, and that nothing drops the API server's packets."},
	// The API server calls a Service by HTTP/1.1, where a panic that net/http recovers from shows so.
	{regexp.MustCompile(`\bEOF\b`), true, hangUpAdvice},
	{regexp.MustCompile(`connection reset`), false, hangUpAdvice},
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
		for _, failure := range callFailures {
			if failure.words.MatchString(o.Message) {
				return failure.advice
			}
		}
		return "The call to the webhook failed. Read the operator's log in the diagnostics."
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
