// Package assert judges certificates and Kubernetes objects. Its functions are pure: they need no
// cluster and no *testing.T, and return nil or a *Mismatch.
package assert

import "fmt"

// Mismatch is a judgment that did not hold. Any other error means that nothing could be judged.
type Mismatch struct {
	Wanted string
	Found  string
}

func (m *Mismatch) Error() string { return "wanted " + m.Wanted + "; found " + m.Found }

// Wanted returns a Mismatch, with what was found given as a format.
func Wanted(wanted, found string, args ...any) error {
	return &Mismatch{Wanted: wanted, Found: fmt.Sprintf(found, args...)}
}
