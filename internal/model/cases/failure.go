package cases

import "regexp"

// Failure is the way in which a call to a webhook failed.
type Failure int

// The failures. NoFailure is that of every outcome whose verdict is not CallFailed.
const (
	NoFailure Failure = iota
	NoHandler
	MalformedReview
	// StreamAborted is how a panic shows over HTTP/2.
	StreamAborted
	Untrusted
	// WantsClientCert is the alert of a server that the API server has no certificate for.
	WantsClientCert
	Unreachable
	TimedOut
	// HungUp is how a panic that net/http recovers from shows over HTTP/1.1, by which the API server calls a Service.
	HungUp
	ConnectionReset
	UnknownFailure
)

var timeoutWords = regexp.MustCompile(`deadline exceeded|Client\.Timeout|[Tt]imeout\b[^=]|[Tt]imeout$`)

// failureWords are the API server's words for each failure. The first that matches holds.
var failureWords = []struct {
	failure Failure
	words   *regexp.Regexp
}{
	{NoHandler, regexp.MustCompile(`could not find the requested resource`)},
	{MalformedReview, regexp.MustCompile(`received invalid webhook response|couldn't get version/kind|json parse error|no kind "[^"]*" is registered|expected response\.uid|response was absent|unknown format`)},
	{StreamAborted, regexp.MustCompile(`stream error: .*INTERNAL_ERROR`)},
	{Untrusted, regexp.MustCompile(`x509:`)},
	{WantsClientCert, regexp.MustCompile(`tls: certificate required`)},
	{Unreachable, regexp.MustCompile(`connection refused|no endpoints available|no route to host`)},
	{TimedOut, timeoutWords},
	{HungUp, regexp.MustCompile(`\bEOF\b`)},
	{ConnectionReset, regexp.MustCompile(`connection reset`)},
}

// Failure says how the call failed. It follows from the verdict and the message, and so cannot disagree with them.
func (o Outcome) Failure() Failure {
	if o.Verdict != CallFailed {
		return NoFailure
	}
	for _, known := range failureWords {
		if known.words.MatchString(o.Message) {
			return known.failure
		}
	}
	return UnknownFailure
}

// callWords are those of a call that did not get as far as the converter's own answer.
var callWords = regexp.MustCompile(`failed: (Post "|service "|the server )`)

// IsConvertersAnswer reports whether a converter has itself said that it cannot convert the object.
func (o Outcome) IsConvertersAnswer() bool {
	return o.Unconvertible() && !callWords.MatchString(o.Message)
}

// Definite reports whether a Ready pod gave a broken answer, so that waiting mends nothing: a 404, a malformed review, a panic,
// the demand for a client certificate, or a converter's refusal.
func (o Outcome) Definite() bool {
	switch o.Failure() {
	case NoHandler, MalformedReview, StreamAborted, HungUp, WantsClientCert:
		return true
	default:
		return o.Verdict == Panicked || o.IsConvertersAnswer()
	}
}

// HungUp reports whether the server took the request and ended the connection in any way, as it does after a panic.
func (o Outcome) HungUp() bool {
	failure := o.Failure()
	return failure == HungUp || failure == StreamAborted || failure == ConnectionReset
}

// TimedOut reports whether the call got no answer in time, even if the message also names another failure.
func (o Outcome) TimedOut() bool {
	return o.Verdict == CallFailed && timeoutWords.MatchString(o.Message)
}
