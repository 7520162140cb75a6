package cases

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/yamlfile"
)

// nearlyOurs takes a key apart into its first word and, after any domain, one of our annotations' names.
var nearlyOurs = regexp.MustCompile(`^([a-z-]+?)(?:\.[a-z.]+)?[/._:-](` + strings.Join(annotations, "|") + `)$`)

// misplacedExpectation finds one that would be passed over, which would make an invalid case a valid one.
func misplacedExpectation(object *unstructured.Unstructured, document yamlfile.Document) error {
	for _, field := range []string{"annotations", "labels"} {
		all := objects.MapAt(object.Object, "metadata", field)
		for _, key := range slices.Sorted(maps.Keys(all)) {
			match := nearlyOurs.FindStringSubmatch(strings.ToLower(strings.TrimSpace(key)))
			isRight := field == "annotations" && strings.HasPrefix(key, prefix)
			if match != nil && !isRight && levenshtein.ComputeDistance(match[1]+"/", prefix) <= 2 {
				return document.At("metadata", field, key).Errorf("%s under %s would be passed over; write %s%s under annotations", key, field, prefix, match[2])
			}
		}
	}
	return nil
}
