// Package remedy attaches advice to the cause of a failure, so that it fits whichever check meets it.
package remedy

import "errors"

type remedied struct {
	error
	advice string
}

func (r remedied) Unwrap() error { return r.error }

// With returns err with advice, in place of any that it had. It returns nil for nil.
func With(err error, advice string) error {
	if err == nil {
		return nil
	}
	return remedied{err, advice}
}

// Of returns the advice for an error, or nothing.
func Of(err error) string {
	var found remedied
	errors.As(err, &found)
	return found.advice
}

// Unknown returns err as a symptom that many causes share, for which no check may give its own remedy. It returns nil for nil.
func Unknown(err error) error { return With(err, "") }

// IsUnknown reports whether an error is such a symptom.
func IsUnknown(err error) bool {
	var found remedied
	return errors.As(err, &found) && found.advice == ""
}
