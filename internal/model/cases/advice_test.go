package cases

import (
	"strings"
	"testing"
)

func TestOnlyABrokenAnswerIsDefinite(t *testing.T) {
	const failed = `Internal error occurred: failed calling webhook "a": `
	for message, want := range map[string]struct {
		definite bool
		advice   string
	}{
		failed + "failed to call webhook: the server could not find the requested resource":    {true, "no handler"},
		failed + `received invalid webhook response: expected response.uid="1", got ""`:        {true, "response.uid"},
		failed + "failed to call webhook: stream error: stream ID 1; INTERNAL_ERROR; received": {true, "stack trace"},
		`admission webhook "a" denied the request: panic: nil pointer [recovered]`:             {true, "stack trace"},
		failed + "failed to call webhook: dial tcp: connect: connection refused":               {false, "targetPort"},
		failed + "tls: x509: certificate signed by unknown authority":                          {false, "caBundle"},
		failed + "context deadline exceeded":                                                   {false, "timeoutSeconds"},
		failed + "Post: EOF":                                                                   {true, "hung up"},
		failed + "read: connection reset by peer":                                              {false, "hung up"},
		`admission webhook "a" denied the request: could not find the requested resource`:      {false, "denies this object"},
	} {
		if got := Classify(message); got.Definite() != want.definite || !strings.Contains(got.Advice(), want.advice) {
			t.Errorf("%s: got %t and %q", message, got.Definite(), got.Advice())
		}
	}
}

func TestOnlyTheSchemaSaysThatARequiredFieldIsLacking(t *testing.T) {
	for message, lacks := range map[string]bool{
		`Widget "a" is invalid: spec.parts: Required value`:                               true,
		`Widget "a" is invalid: spec.parts: Invalid value: "null": must be of type array`: true,
		`Widget "a" is invalid: spec.colour: Unsupported value: ""`:                       false,
		`admission webhook "a" denied the request: spec.parts: Required value`:            false,
	} {
		if Classify(message).LacksRequired() != lacks {
			t.Errorf("%s: want %t", message, lacks)
		}
	}
}

func TestAFailedCallHasATypedFailure(t *testing.T) {
	for message, want := range map[string]Failure{
		"the server could not find the requested resource": NoHandler,
		"received invalid webhook response":                MalformedReview,
		"stream error: stream ID 1; INTERNAL_ERROR":        StreamAborted,
		"x509: certificate has expired":                    Untrusted,
		"no endpoints available":                           Unreachable,
		"context deadline exceeded":                        TimedOut,
		`Post "https://a/b?timeout=10s": EOF`:              HungUp,
		"connection reset by peer":                         ConnectionReset,
		"something new":                                    UnknownFailure,
	} {
		failed := Outcome{Verdict: CallFailed, Message: message}
		if got := failed.Failure(); got != want || (failed.Advice() == "") != (want == UnknownFailure) {
			t.Errorf("%s: got %d with the advice %q, want %d", message, got, failed.Advice(), want)
		}
		hungUp := want == HungUp || want == StreamAborted || want == ConnectionReset
		if failed.HungUp() != hungUp || failed.TimedOut() != (want == TimedOut) {
			t.Errorf("%s: HungUp is %t and TimedOut is %t", message, failed.HungUp(), failed.TimedOut())
		}
		if got := (Outcome{Verdict: Denied, Message: message}).Failure(); got != NoFailure {
			t.Errorf("a denial with %q has the failure %d", message, got)
		}
	}
}

func TestAFailedConversionIsNamedAsThat(t *testing.T) {
	const failed = "conversion webhook for example.com/v1, Kind=Widget "
	for message, want := range map[string]string{
		failed + "failed: no such schedule": conversionAdvice,
		"Internal error occurred: failed to prune fields: failed to convert pruned object: " + failed + "failed: no such schedule": conversionAdvice,
		"Internal error occurred: " + failed + "returned invalid metadata: must have the same name":                                conversionAdvice,
		failed + "failed: the server could not find the requested resource":                                                        failureAdvice[NoHandler],
	} {
		if got := Classify(message); !strings.HasPrefix(got.String(), "a failed conversion: "+failed) || got.Advice() != want {
			t.Errorf("%s: got %s, with %q", message, got, got.Advice())
		}
	}
}

func TestOnlyAPatchIsBlamedOnAMutator(t *testing.T) {
	for message, isPatch := range map[string]bool{
		`Internal error occurred: add operation does not apply: doc is missing path: "/a/b": missing value`: true,
		"Internal error occurred: resource quota evaluation timed out":                                      false,
	} {
		if advice := Classify(message).Advice(); (advice != "") != isPatch {
			t.Errorf("%s: got %q", message, advice)
		}
	}
}
