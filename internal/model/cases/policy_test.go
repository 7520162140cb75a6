package cases

import "testing"

func TestAPolicysRefusal(t *testing.T) {
	const validating = `things.x "a" is forbidden: ValidatingAdmissionPolicy `
	for message, want := range map[string]string{
		validating + "'p' with binding 'b' denied request: too large":                                             "a denial by the policy p: too large",
		validating + "'p' with binding 'b' denied request: failed expression: a < 1":                              "a denial by the policy p: failed expression: a < 1",
		validating + "'p' with binding 'b' denied request: expression 'a\n.b' resulted in error: no such key: b":  "a policy that failed to evaluate (p): expression 'a\n.b' resulted in error: no such key: b",
		validating + "'p' with binding 'b' denied request: [expression 'a' resulted in error: x, y]":              "a policy that failed to evaluate (p): [expression 'a' resulted in error: x, y]",
		validating + "'p' denied request: failed to configure policy: x":                                          "a policy that failed to evaluate (p): failed to configure policy: x",
		validating + "'p.closed.hookproof.test' with binding 'b' denied request: compilation error: x":            "a policy that failed to evaluate (p), which failurePolicy Ignore hid: compilation error: x",
		validating + "'hookproof-freeze-1' with binding 'b' denied request: frozen":                               "another error: " + validating + "'hookproof-freeze-1' with binding 'b' denied request: frozen",
		validating + "'p' with binding 'b' denied request: failed to configure binding: no params found":          "a denial by the policy p: failed to configure binding: no params found",
		"things.x is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no":                "a denial by the policy p: no",
		"policy 'm' with binding 'b' denied request: JSON Patch: x":                                               "a policy that failed to evaluate (m): JSON Patch: x",
		`policy "m" denied request: failed to configure policy: x`:                                                "a policy that failed to evaluate (m): failed to configure policy: x",
		`admission webhook "w" denied the request: ` + validating + "'p' with binding 'b' denied request: quoted": "a denial by w: " + validating + "'p' with binding 'b' denied request: quoted",
	} {
		if got := Classify(message).String(); got != want {
			t.Errorf("%s: got %s", message, got)
		}
	}
}
