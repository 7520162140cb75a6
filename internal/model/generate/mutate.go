package generate

import (
	"math/rand/v2"
	"slices"

	"github.com/hookproof/hookproof/internal/host/lists"
)

// Mutate returns one random edit of an object, for a search with no end. Half of the edits are at a path or beside
// it, since most rules are about the fields of one part. words may be nil.
func Mutate(random *rand.Rand, root *Schema, object map[string]any, near Path, words *Words) Edit {
	const tagEvery, attempts = 8, 16
	if places := keyMaps(object); random.IntN(tagEvery) == 0 {
		if edits := root.tags(object, pick(random, places), words); len(edits) > 0 {
			return pick(random, edits)
		}
	}
	paths := []Path{nil}
	Path{}.Walk(object, func(path Path, _ any) bool {
		if isVaried(path) {
			paths = append(paths, path)
		}
		return isVaried(path)
	})
	if len(near) > 0 && random.IntN(2) == 0 {
		part := near[:len(near)-1]
		paths = slices.DeleteFunc(paths, func(path Path) bool { return !path.Within(part) && !part.Within(path) })
	}
	for range attempts {
		if edits := root.randomEdits(random, object, pick(random, paths), words); len(edits) > 0 {
			return pickByChange(random, edits)
		}
	}
	return Edit{Path: Path{"metadata", Labels, sample}, Change: Adds, Value: sample}
}

// randomEdits lists the edits of one value. A text may also get any of the operator's constants, and a list a second item that is like one of its own.
func (s *Schema) randomEdits(random *rand.Rand, object map[string]any, path Path, words *Words) []Edit {
	value, _ := path.Get(object)
	edits := s.editsOf(object, path, value, words)
	own := s.at(path).describing(value)
	_, isText := value.(string)
	if isText && len(own.Enum) == 0 && words != nil && len(words.all) > 0 && !placeName.MatchString(path.name()) {
		edits = append(edits, Edit{Path: path, Change: Quotes, Value: pick(random, words.all)})
	}
	return append(edits, Twins(s, object, path)...)
}

func pick[T any](random *rand.Rand, list []T) T { return list[random.IntN(len(list))] }

// pickByChange keeps the one way to take a part out from being lost among the many ways to add to it.
func pickByChange(random *rand.Rand, edits []Edit) Edit {
	changes := lists.With([]Change{}, lists.Map(edits, func(edit Edit) Change { return edit.Change })...)
	change := pick(random, changes)
	return pick(random, slices.DeleteFunc(edits, func(edit Edit) bool { return edit.Change != change }))
}
