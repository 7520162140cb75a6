package generate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hookproof/hookproof/internal/host/lists"
)

var (
	mentionedPath = regexp.MustCompile(`[A-Za-z_]\w*(\.[A-Za-z_]\w*|\[[^\]\s]+\])+`)
	quotedWord    = regexp.MustCompile("[\"'`]([^\"'`\\s]{1,63})[\"'`]")
	// dottedName may be a host, so it is taken only for a field in which it names something else.
	dottedName  = regexp.MustCompile(`\w\.[A-Za-z]`)
	dottedField = regexp.MustCompile(`(?i)(group|apiVersion|key|name|file|class|driver|provisioner|resource|type)s?$`)
	anyWord     = regexp.MustCompile(`[A-Za-z]\w*`)
	anyNumber   = regexp.MustCompile(`\b\d{1,9}\b`)
)

// maxGuesses bounds the values that are tried for one field.
const maxGuesses = 12

// Repairs lists edits that may get an object past a complaint, the likeliest first. They go by the
// paths, the fields and the values that the complaint names.
func Repairs(root *Schema, object map[string]any, complaint string, words *Words) (edits []Edit) {
	r := newRepairer(root, object, complaint, words)
	paths := root.PathsIn(complaint)
	edits = lists.Gather(slices.Concat(paths, r.fieldsNamed()), r.settings)
	if aboutKeys.MatchString(complaint) {
		edits = append(r.tagging(), edits...)
	} else {
		edits = append(edits, r.tagging()...)
	}
	if strings.Contains(strings.ToLower(complaint), "name") {
		// Some kinds are singletons.
		for _, name := range slices.Concat(r.names, []string{"default", "cluster"}) {
			edits = append(edits, Edit{Path: namePath, Change: Chooses, Value: name})
		}
	}
	for _, path := range r.openings(append(paths, Path{"metadata"}, Path{"spec"})) {
		if _, present := path.Get(object); !present {
			edits = append(edits, r.setting(path, root.at(path).smallest(path.name(), 0)))
		}
	}
	return r.distinct(edits)
}

// distinct leaves out the edits that repeat another, or change nothing.
func (r repairer) distinct(edits []Edit) []Edit {
	seen := map[string]bool{}
	return slices.DeleteFunc(edits, func(edit Edit) bool {
		present, _ := edit.Path.Get(r.object)
		text := edit.String()
		isIdle := seen[text] || edit.Change != Removes && same(present, edit.Value)
		seen[text] = true
		return isIdle
	})
}

// PathsIn lists the schema's fields whose paths a message names. A path may have the kind in front, or lack its spec.
func (s *Schema) PathsIn(message string) (paths []Path) {
	for _, text := range mentionedPath.FindAllString(message, -1) {
		written, err := ParsePath(text)
		if err != nil {
			continue
		}
		var best Path
		for _, candidate := range []Path{written, written[1:], append(Path{"spec"}, written...), append(Path{"spec"}, written[1:]...)} {
			if known := s.follow(candidate); len(known) > len(best) {
				best = known
			}
		}
		isOnlyGuess := len(best) == 1 && !strings.Contains(strings.ToLower(text), strings.ToLower(best.name()))
		if len(best) > 0 && !isOnlyGuess && !slices.ContainsFunc(paths, func(other Path) bool { return slices.Equal(other, best) }) {
			paths = append(paths, best)
		}
	}
	return paths
}

// follow returns as much of a path as the schema has. Case does not count, and a list's index may be missing.
func (s *Schema) follow(written Path) (known Path) {
	for _, step := range written {
		name, isName := step.(string)
		if s.Items != nil {
			index, _ := step.(int)
			known, s = known.Child(index), s.Items
			if !isName {
				continue
			}
		}
		names := s.names()
		if index := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) }); index >= 0 {
			name = names[index]
		}
		if !isName || s.child(name) == nil {
			break
		}
		known, s = known.Child(name), s.child(name)
	}
	return known
}

type repairer struct {
	root      *Schema
	object    map[string]any
	complaint string
	// words are all of the complaint's, and names the values that it quotes or offers.
	words map[string]bool
	names []string
	said  *Words
}

func newRepairer(root *Schema, object map[string]any, complaint string, said *Words) repairer {
	return repairer{root: root, object: object, complaint: complaint, words: wordsOf(complaint), names: namesIn(complaint), said: said}
}

// wordsOf is in lower case. It also joins neighbours, so that "node selector" counts as nodeSelector.
func wordsOf(complaint string) map[string]bool {
	words, previous := map[string]bool{}, ""
	for _, word := range anyWord.FindAllString(strings.ToLower(complaint), -1) {
		words[word], words[previous+word] = true, true
		previous = word
	}
	return words
}

// openings lists the fields below some others, since a handler often takes an empty object for none.
// Those come first that lie below the earlier ones, and have the fewest steps that the complaint does not name.
func (r repairer) openings(tops []Path) (paths []Path) {
	const maxSteps, maxUnnamed = 3, 2
	for _, top := range tops {
		byUnnamed := make([][]Path, maxUnnamed+1)
		var visit func(path Path, unnamed int)
		visit = func(path Path, unnamed int) {
			own := r.root.at(path)
			if own == nil || unnamed > maxUnnamed {
				return
			}
			byUnnamed[unnamed] = append(byUnnamed[unnamed], path)
			if own.Items != nil {
				path, own = path.Child(0), own.Items
			}
			if len(path) >= len(top)+maxSteps || own.embeds != nil && len(path) > len(top) {
				return
			}
			for _, name := range own.names() {
				if r.words[strings.ToLower(name)] {
					visit(path.Child(name), unnamed)
				} else {
					visit(path.Child(name), unnamed+1)
				}
			}
		}
		visit(top, 0)
		paths = slices.Concat(paths, slices.Concat(byUnnamed...))
	}
	return paths
}

// fieldsNamed finds the complaint's words among the fields of what the object has.
func (r repairer) fieldsNamed() (paths []Path) {
	Path{}.Walk(r.object, func(path Path, value any) bool {
		own := r.root.at(path)
		if _, isObject := value.(map[string]any); isObject && own != nil {
			for _, name := range own.names() {
				if r.words[strings.ToLower(name)] {
					paths = append(paths, path.Child(name))
				}
			}
		}
		return true
	})
	return paths
}

// settings gives a field each value that may suit it, and at last takes it out.
func (r repairer) settings(path Path) (edits []Edit) {
	own := r.root.at(path)
	if own == nil {
		return nil
	}
	guesses := r.guesses(own, path.name())
	edits = lists.Map(guesses[:min(len(guesses), maxGuesses)], func(value any) Edit { return r.setting(path, value) })
	if _, present := path.Get(r.object); present && len(path) > 1 {
		edits = append(edits, Edit{Path: path, Change: Removes})
	}
	return edits
}

func (r repairer) guesses(own *Schema, name string) (values []any) {
	switch {
	case len(own.Enum) > 0:
		return own.Enum
	case own.Type == "boolean":
		return []any{true, false}
	case own.Type == "string":
		// With seconds, as some libraries write a schedule.
		return asValues(slices.Concat(own.texts(name)[:1], own.texts(name, slices.Concat(r.offered(name), r.said.Constants(name), []string{"0 0 0 1 1 *"})...)))
	case own.Type == "array" && own.Items != nil && own.Items.Type == "string":
		return lists.Map(r.guesses(own.Items, name), func(item any) any { return []any{item} })
	}
	values = append(values, own.smallest(name, 0))
	if own.Type == "integer" {
		for _, text := range append(anyNumber.FindAllString(r.complaint, -1), "0", "3") {
			number, _ := strconv.ParseInt(text, 10, 64) // it has nine digits at most
			values = append(values, number, number+1)
		}
	}
	return values
}

// offered lists the complaint's values for a field. One that a handler may connect to gets none, since it could be a real host.
func (r repairer) offered(field string) []string {
	if placeName.MatchString(field) {
		return nil
	}
	if dottedField.MatchString(field) {
		return r.names
	}
	return slices.DeleteFunc(slices.Clone(r.names), dottedName.MatchString)
}

// setting also makes what the object lacks on the way to the field.
func (r repairer) setting(path Path, value any) Edit {
	for length := 1; length < len(path); length++ {
		above := path[:length]
		if _, present := above.Get(r.object); !present {
			return Edit{Path: above, Change: Adds, Value: path[length:].set(r.root.at(above).smallest(above.name(), 0), value)}
		}
	}
	return Edit{Path: path, Change: Adds, Value: value}
}
