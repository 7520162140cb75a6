package generate

import "math/rand/v2"

// Mutate returns one random edit of an object, for a search with no end. words may be nil.
func Mutate(random *rand.Rand, root *Schema, object map[string]any, words *Words) Edit {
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
	for range attempts {
		path := pick(random, paths)
		if edits := root.randomEdits(random, object, path, words); len(edits) > 0 {
			return pick(random, edits)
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
