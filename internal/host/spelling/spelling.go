// Package spelling words the error for a name that is not among the valid ones.
package spelling

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Unknown returns nil if name is valid, and otherwise an error that offers the nearest valid name.
func Unknown(what, name string, valid []string) error {
	if slices.Contains(valid, name) {
		return nil
	}
	if len(valid) == 0 {
		return fmt.Errorf("unknown %s %q", what, name)
	}
	distance := func(candidate string) int {
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
	}
	nearest := slices.MinFunc(valid, func(a, b string) int { return distance(a) - distance(b) })
	if len(valid) > 1 && len(valid) <= 8 {
		return fmt.Errorf("unknown %s %q; did you mean %q? (valid: %s)", what, name, nearest, strings.Join(valid, ", "))
	}
	return fmt.Errorf("unknown %s %q; did you mean %q?", what, name, nearest)
}
