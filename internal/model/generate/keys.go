package generate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

var (
	// switchName is that of a key that is often set to "enabled" in place of "true".
	switchName   = regexp.MustCompile(`(?i)(inject|injection|injector|sidecar|enabled?|mutate|mutation|webhook)$`)
	mentionedKey = regexp.MustCompile(`(?:^|[\s"'\x60\[(])([a-z0-9-]+(?:\.[a-z0-9-]+)+/[\w.-]*\w)(?:$|[^\w/.-]|\.\s|\.$)`)
	aboutKeys    = regexp.MustCompile(`(?i)label|annotation`)
)

// shortName is the key without its domain.
func (k Key) shortName() string { return k.Name[strings.LastIndex(k.Name, "/")+1:] }

func (k Key) belongsIn(place string) bool { return k.In == "" || k.In == place }

// values lists those to try, the likeliest first.
func (k Key) values() []string {
	const limit = 4
	values := append(suggested(hints, k.shortName()), "true")[:1]
	if placeName.MatchString(k.shortName()) {
		return values
	}
	for _, value := range k.Values {
		values = withNew(values, value, limit)
	}
	if switchName.MatchString(k.Name) {
		values = withNew(values, "enabled", limit)
	}
	return values
}

// keyMaps lists the labels and annotations of an object and of its templates, whether it has any or not.
func keyMaps(object map[string]any) (paths []Path) {
	holders := []Path{{}, {"spec", "template"}, {"spec", "jobTemplate", "spec", "template"}}
	for _, holder := range holders {
		if _, present := holder.Get(object); present {
			paths = append(paths, holder.Child("metadata").Child(Annotations), holder.Child("metadata").Child(Labels))
		}
	}
	return paths
}

// tags lists the edits that put each of the operator's keys into one map of labels or annotations.
func (s *Schema) tags(object map[string]any, at Path, words *Words) (edits []Edit) {
	if own := s.at(at); words == nil || own == nil || own.Additional.Schema == nil {
		return nil
	}
	cost, _ := s.placeOf(at)
	for _, key := range words.Keys {
		if _, present := at.Child(key.Name).Get(object); present || !key.belongsIn(at.name()) {
			continue
		}
		for rank, value := range key.values() {
			if at.name() == Annotations || len(validation.IsValidLabelValue(value)) == 0 {
				edits = append(edits, Edit{Path: at.Child(key.Name), Change: Tags, Value: value, Cost: cost + min(rank, 1)})
			}
		}
	}
	return edits
}

// keysNamed lists the keys that a complaint names, and then those whose names it has all or half the words of.
func (r repairer) keysNamed() (keys []Key) {
	const limit = 4
	for _, match := range mentionedKey.FindAllStringSubmatch(r.complaint, limit) {
		keys = append(keys, Key{Name: match[1]})
	}
	if aboutKeys.MatchString(r.complaint) {
		for _, name := range r.names {
			if IsPlainWord(name) && len(keys) < limit {
				keys = append(keys, Key{Name: name})
			}
		}
	}
	if r.said == nil {
		return keys
	}
	shares := map[string]int{}
	var known []Key
	for _, key := range r.said.Keys {
		parts := NameParts(key.shortName())
		named := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return !r.words[part] })
		if len(named) > 0 && 2*len(named) >= len(parts) {
			shares[key.Name] = 100*len(named)/len(parts) + len(named)
			known = append(known, key)
		}
	}
	slices.SortStableFunc(known, func(a, b Key) int { return cmp.Compare(shares[b.Name], shares[a.Name]) })
	return append(keys, known[:min(len(known), limit)]...)
}

// tagging sets the keys that a complaint may be about. A key that the object has gets the values that the complaint offers.
func (r repairer) tagging() (edits []Edit) {
	for _, key := range r.keysNamed() {
		for _, at := range keyMaps(r.object) {
			if !key.belongsIn(at.name()) || r.root.at(at) == nil {
				continue
			}
			values := key.values()[:1]
			if _, present := at.Child(key.Name).Get(r.object); present {
				values = slices.Concat(r.offered(key.shortName()), key.values(), []string{sample, "1"})
			}
			for _, value := range values {
				edits = append(edits, Edit{Path: at.Child(key.Name), Change: Tags, Value: value})
			}
		}
	}
	return edits
}
