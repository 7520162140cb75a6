// Package validate says what the API server would refuse of a new webhook configuration, or of a new CRD's
// conversion. It calls the server's own validation where that can be imported, and follows it elsewhere.
// TestLintAgreesWithTheAPIServer holds the result against a real server.
package validate

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Verdict is empty for an object that is accepted.
type Verdict struct {
	// Undecoded is about a field of the wrong type. For unknown fields, which only some installers
	// refuse, it is a strict decoding error, and Invalid is about the other fields.
	Undecoded error
	Invalid   field.ErrorList
}

// judged decodes fields into typed, and validates them if that could be done.
func judged(fields map[string]any, typed any, validate func() field.ErrorList) Verdict {
	err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(fields, typed, true)
	if err != nil && !runtime.IsStrictDecodingError(err) {
		return Verdict{Undecoded: err}
	}
	return Verdict{Undecoded: err, Invalid: validate()}
}

// oneOf accepts a value that is left out.
func oneOf[T ~string](at *field.Path, value *T, allowed ...T) field.ErrorList {
	if value == nil || slices.Contains(allowed, *value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(at, string(*value), allowed)}
}

// distinct refuses each item that an earlier one equals. at gives an item's path.
func distinct(items []string, at func(index int) *field.Path) (errs field.ErrorList) {
	seen := map[string]bool{}
	for i, item := range items {
		if seen[item] {
			errs = append(errs, field.Duplicate(at(i), item))
		}
		seen[item] = true
	}
	return errs
}

// invalidFor turns the complaints of one of Kubernetes' validators of names into errors.
func invalidFor(at *field.Path, value string, complaints []string) (errs field.ErrorList) {
	for _, complaint := range complaints {
		errs = append(errs, field.Invalid(at, value, complaint))
	}
	return errs
}
