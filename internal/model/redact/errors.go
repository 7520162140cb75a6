package redact

import (
	"errors"
	"regexp"
)

// quotations are the errors in which the readers of YAML and of manifests repeat their input. Input
// that does not parse cannot be learnt, so what follows the first group goes, to the end of the line.
var quotations = regexp.MustCompile(`(invalid map key|unsupported map key|unknown anchor|cannot decode !!\w+|cannot unmarshal !!\w+|Object '\w+' is missing).*`)

// Struck is an error whose text has passed a redactor.
type Struck struct {
	text  string
	cause error
}

// Reworded returns an error with another text than its cause.
func Reworded(cause error, text string) error { return Struck{text: text, cause: cause} }

func (s Struck) Error() string { return s.text }

// Unwrap returns the error as it was, for a program to judge. It is not for printing.
func (s Struck) Unwrap() error { return s.cause }

// Original returns the error as it was before a redactor struck from it. It is not for printing.
func Original(err error) error {
	if struck, isStruck := errors.AsType[Struck](err); isStruck {
		return struck.cause
	}
	return err
}

// Rewording replaces an error's quotation of a value, as regexp.ReplaceAllString does.
type Rewording struct {
	Pattern *regexp.Regexp
	With    string
}

// Error returns a library's error without the input that it quotes. It returns nil for nil.
func (r *Redactor) Error(err error, rewordings ...Rewording) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	for _, rewording := range rewordings {
		text = rewording.Pattern.ReplaceAllString(text, rewording.With)
	}
	return Struck{text: r.Text(quotations.ReplaceAllString(text, "$1")), cause: err}
}
