package cases

import (
	"slices"
	"testing"
)

func TestARuleIsKnownBesideOthers(t *testing.T) {
	const size, colour = `spec.parts[0].size: Invalid value: 9: at most 8, and even`, `spec.colour: Required value: choose one`
	alone := func(message string) string { return Outcome{Verdict: Denied, Message: message}.Clauses()[0] }
	want := []string{alone(size), alone(colour)}
	for _, message := range []string{
		"[" + size + ", " + colour + "]",
		size + "; " + colour,
		size + "\n" + colour + "\n",
		`Widget.example.com "a" is invalid: [` + size + `, spec.parts[1].size: Invalid value: 12: at most 8, and even, ` + colour + "]",
	} {
		if got := (Outcome{Verdict: Denied, Message: message}).Clauses(); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", message, got)
		}
	}
	if got := (Outcome{Verdict: Denied}).Clauses(); len(got) != 1 {
		t.Errorf("a denial with no words: got %q", got)
	}
}
