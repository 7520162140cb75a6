package lint

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/hookproof/hookproof/internal/judge/static"
)

// tally counts findings by their shape, which stays the same when a value renames the objects.
type tally map[string]int

func (t tally) include(other tally) {
	for shape, count := range other {
		t[shape] = max(t[shape], count)
	}
}

// keyed is a finding, with a key that it has in any render.
type keyed struct {
	static.Finding
	key string
}

// sift returns the findings beyond those that are counted, and the tally with them.
func (t tally) sift(found judged) (fresh []keyed, all tally) {
	names := map[string]bool{}
	for _, object := range found.objects {
		names[object.GetName()], names[object.GetNamespace()] = true, true
	}
	all = tally{}
	for _, finding := range found.findings {
		shape := shapeOf(finding, names)
		all[shape]++
		if all[shape] > t[shape] {
			fresh = append(fresh, keyed{finding, fmt.Sprint(shape, all[shape])})
		}
	}
	all.include(t)
	return fresh, all
}

var (
	token = regexp.MustCompile(`[\w*]+([-./:][\w*]+)*`)
	// several is the end of a list whose length a value may change.
	several = regexp.MustCompile(` and \d+ more|(,| and| or) _`)
)

// shapeOf is a finding without its names and numbers.
func shapeOf(finding static.Finding, names map[string]bool) string {
	if finding.Check == "renders-stably/same" {
		return finding.Check // it names only the first of the things that differ
	}
	message := token.ReplaceAllStringFunc(several.ReplaceAllString(finding.Err.Error(), ""), func(word string) string {
		if names[word] || strings.ContainsAny(word, "-./:0123456789") {
			return "_"
		}
		return word
	})
	kind := ""
	if finding.Object != nil {
		kind = finding.Object.GetKind()
	}
	return strings.Join([]string{finding.Check, kind, several.ReplaceAllString(message, "")}, " ")
}
