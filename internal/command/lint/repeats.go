package lint

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/static"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/pkg/assert"
)

// maxReplaced is how many earlier definitions of one object are judged. Each costs a pass over the package.
const maxReplaced = 10

// describeRepeats gives a risk for each object that is defined again with other content, and a note for a mere copy.
func (s *Subject) describeRepeats(repeats []inventory.Repeat) (findings []static.Finding, notes []string) {
	for _, repeat := range repeats {
		earlier := "earlier in the package"
		if origin, isKnown := s.places[repeat.Earlier]; isKnown {
			earlier = "at " + Finding{File: nearby(origin.File), Line: origin.Line}.Place()
		}
		switch {
		case repeat.Earlier.GetAnnotations()[install.HookAnnotation] != "": // Helm makes a hook anew for each event
		case reflect.DeepEqual(repeat.Earlier, repeat.Last):
			notes = append(notes, fmt.Sprintf("%s %s is defined twice, with the same content; the first is %s", repeat.Last.GetKind(), repeat.Last.GetName(), earlier))
		default:
			err := assert.Wanted("one definition of the object", "another %s, which this one replaces", earlier)
			err = remedy.With(err, "Keep one definition, or lint each file by itself if they are alternatives.")
			findings = append(findings, static.Finding{Certainty: static.Risk, Check: "installs", Object: repeat.Last, Err: err})
		}
	}
	return findings, notes
}

// judgeReplaced finds the faults of manifests that later ones replace. Such a fault lasts only if the files
// are applied in another order, so it is a risk, unless the API server refuses the manifest.
func (s *Subject) judgeReplaced(found judged, now time.Time) (findings []static.Finding) {
	if s.applier == static.Helm || s.applier == static.OLM {
		return nil // the user does not apply their files
	}
	keyOf := func(finding static.Finding) string { return fmt.Sprint(finding.Check, finding.Err) }
	said := map[string]bool{}
	for _, finding := range found.findings {
		said[keyOf(finding)] = true
	}
	for round := 0; round < maxReplaced && len(found.repeats) > 0; round++ {
		last := sets.New(lists.Map(found.repeats, func(repeat inventory.Repeat) *unstructured.Unstructured { return repeat.Last })...)
		earlier := slices.DeleteFunc(slices.Clone(found.objects), last.Has)
		found = s.judgeObjects(s.path, earlier, now)
		for _, finding := range found.findings {
			if finding.Certainty == static.Unseen || said[keyOf(finding)] {
				continue
			}
			said[keyOf(finding)] = true
			if finding.Check != "installs" {
				finding.Certainty = static.Risk
			}
			finding.Err = fmt.Errorf("with an earlier definition: %w", finding.Err)
			findings = append(findings, finding)
		}
	}
	return findings
}
