package scaffold

import (
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/host/lists"
)

var podKind = corev1.SchemeGroupVersion.WithKind("Pod")

// add counts an object that the webhooks see.
func (s *sample) add(object *unstructured.Unstructured) {
	kind := object.GroupVersionKind()
	s.seen = lists.With(s.seen, kind)
	content := maps.Clone(object.Object)
	delete(content, "metadata")
	delete(content, "status")
	s.addFields(kind.String(), content)
	// An injector takes its orders from annotations.
	for key := range object.GetAnnotations() {
		s.fields[kind.String()+" annotation "+key] = true
	}
}

// hasFreeKeys matches the maps whose keys are the user's own words, and no fields.
var hasFreeKeys = regexp.MustCompile(`(?i)(labels|annotations|nodeSelector|data)$`)

func (s *sample) addFields(path string, value any) {
	s.fields[path] = true
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if hasFreeKeys.MatchString(key) && key != "metadata" {
				child = nil
			}
			s.addFields(path+"."+key, child)
		}
	case []any:
		for _, item := range value {
			s.addFields(path, item)
		}
	}
}

// Tiers of samples. One of a later tier is taken only for a kind that no earlier tier has.
const (
	isOwnSample = iota
	isOtherSample
	isNoSample
)

func (s *sample) tier() int {
	switch {
	case s.place >= len(places):
		return isNoSample
	case s.isAway:
		return isOtherSample
	}
	return isOwnSample
}

// choose keeps the samples that together set the most fields. usable has the plainest first. Each kind
// keeps its plainest too, since a sample with every option is often one that the webhook denies.
func choose(usable []sample) (chosen []sample) {
	covered, taken := map[string]bool{}, map[schema.GroupVersionKind]int{}
	take := func(s sample) {
		chosen = append(chosen, s)
		maps.Copy(covered, s.fields)
		for _, kind := range s.seen {
			taken[kind]++
		}
	}
	hasNone := func(kind schema.GroupVersionKind) bool { return taken[kind] == 0 }
	for tier, limit := range []int{isOwnSample: samplesPerKind, isOtherSample: samplesPerKind, isNoSample: 1} {
		before := maps.Clone(taken)
		hasRoom := func(kind schema.GroupVersionKind) bool { return before[kind] == 0 && taken[kind] < limit }
		left := slices.DeleteFunc(slices.Clone(usable), func(s sample) bool { return s.tier() != tier })
		for _, s := range left {
			if slices.ContainsFunc(s.seen, hasNone) {
				take(s)
			}
		}
		for {
			left = slices.DeleteFunc(left, func(s sample) bool { return !slices.ContainsFunc(s.seen, hasRoom) })
			best, adds := addingMost(left, covered)
			if !adds {
				break
			}
			take(best)
		}
	}
	return chosen
}

func addingMost(samples []sample, covered map[string]bool) (best sample, adds bool) {
	most := 0
	for _, s := range samples {
		added := lists.Count(slices.Collect(maps.Keys(s.fields)), func(field string) bool { return !covered[field] })
		if added > most {
			best, most = s, added
		}
	}
	return best, most > 0
}
