package generate

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/hookproof/hookproof/internal/host/lists"
)

// Change is what an edit does to its field.
type Change int

// Only Adds and Chooses give values that a user would mean to write.
const (
	// Adds gives an absent field its smallest value.
	Adds Change = iota
	// Chooses takes another of the few values that the schema lists.
	Chooses
	Removes
	// Strains sets a value at the edge of what the schema allows.
	Strains
	// Renames has the API server make up the object's name.
	Renames
	// Quotes sets a value that the operator has named, or one beside a bound that it has named.
	Quotes
	// Tags sets one of the operator's own labels or annotations.
	Tags
)

// Edit makes one variation of an object.
type Edit struct {
	Path   Path
	Change Change
	Value  any
	// Cost is lower for a field that is nearer the top, or the operator's own.
	Cost int
}

var (
	namePath         = Path{"metadata", "name"}
	generateNamePath = Path{"metadata", "generateName"}
)

// Apply returns the variation.
func (e Edit) Apply(object map[string]any) map[string]any {
	switch e.Change {
	case Removes:
		return e.Path.Without(object)
	case Renames:
		object = namePath.Without(object)
	}
	return e.Path.With(object, e.Value)
}

// String completes "a Widget with".
func (e Edit) String() string {
	if e.Change == Removes {
		return "no " + e.Path.String()
	}
	return fmt.Sprintf("%s: %s", e.Path, Brief(e.Value))
}

// Key is the same for the same edit of another object, or of another item of a list.
func (e Edit) Key() string {
	if items, isList := e.Value.([]any); isList && e.Change != Quotes {
		return fmt.Sprint(e.Path.Field(), e.Change, min(len(items), 2), hasTwins(items))
	}
	return fmt.Sprint(e.Path.Field(), e.Change, e.Value)
}

func hasTwins(items []any) bool { return len(items) > 1 && same(items[0], items[len(items)-1]) }

// Brief writes a value on one short line.
func Brief(value any) string {
	const limit = 80
	text, _ := json.Marshal(value) // it came from JSON
	if len(text) > limit {
		return fmt.Sprintf("%.*s…", limit, text)
	}
	return string(text)
}

const (
	malformed = "-Not valid!"
	// Large overflows 32 bits when it is squared, and a loop over it still ends in time.
	Large      = 100_000
	maxChoices = 8
)

// Variations lists the edits of an object at a path and below it. words may be nil.
func Variations(root *Schema, object map[string]any, at Path, words *Words) (edits []Edit) {
	visit := func(path Path, value any) bool {
		if isVaried(path) {
			edits = append(edits, root.editsOf(object, path, value, words)...)
		}
		return isVaried(path)
	}
	if value, found := at.Get(object); found {
		visit(at, value)
		at.Walk(object, visit)
	}
	if len(at) > 0 {
		return edits
	}
	if name, named := namePath.Get(object); named {
		edits = append(edits, Edit{Path: generateNamePath, Change: Renames, Value: fmt.Sprint(name, "-"), Cost: 1})
	}
	for _, path := range keyMaps(object) {
		edits = append(edits, root.tags(object, path, words)...)
	}
	return edits
}

// isVaried is false for an object's identity, and for what the API server writes.
func isVaried(path Path) bool {
	isServers := len(path) == 2 && path[0] == "metadata" && !metadata.has(path.name())
	return !isIdentity(path) && !isServers && !path.Within(Path{"status"})
}

// editsOf lists those of one value, and the additions to it.
func (s *Schema) editsOf(object map[string]any, path Path, value any, words *Words) (edits []Edit) {
	own := s.at(path).describing(value)
	if fields, isObject := value.(map[string]any); isObject {
		for _, name := range own.names() {
			if _, present := fields[name]; !present {
				cost, _ := s.placeOf(path.Child(name))
				edits = append(edits, Edit{Path: path.Child(name), Change: Adds, Value: own.Properties[name].smallest(name, 0), Cost: cost})
			}
		}
	}
	if len(path) == 0 || slices.Equal(path, Path{"metadata"}) {
		return edits
	}
	cost, _ := s.placeOf(path)
	name, isField := path[len(path)-1].(string)
	if isField && !s.at(path[:len(path)-1]).requires(name) {
		edits = append(edits, Edit{Path: path, Change: Removes, Cost: cost})
	}
	change, others := own.otherValues(value)
	for _, other := range others {
		if !same(other, value) {
			edits = append(edits, Edit{Path: path, Change: change, Value: other, Cost: cost + 1})
		}
	}
	for _, other := range own.otherForms(value) {
		edits = append(edits, Edit{Path: path, Change: Chooses, Value: other, Cost: cost})
	}
	for _, other := range own.quotes(path.name(), value, words) {
		if !same(other, value) && !slices.ContainsFunc(others, func(known any) bool { return same(known, other) }) {
			edits = append(edits, Edit{Path: path, Change: Quotes, Value: other, Cost: cost + 2})
		}
	}
	// Some kinds pass labels and annotations of their spec on to what they make.
	if (name == Labels || name == Annotations) && path[0] != "metadata" && s.IsOwn(path) {
		edits = append(edits, s.tags(object, path, words)...)
	}
	return edits
}

// Twins lists the edit that gives the innermost list on a path a second item, which has the same value at the path.
func Twins(root *Schema, object map[string]any, path Path) []Edit {
	for length := len(path) - 1; length > 0; length-- {
		if _, isIndex := path[length].(int); !isIndex {
			continue
		}
		list := path[:length:length]
		value, _ := list.Get(object)
		items, _ := value.([]any)
		item, found := path[:length+1].Get(object)
		own := root.at(list).describing(value)
		if !found || own.MaxItems != nil && len(items) >= *own.MaxItems {
			return nil
		}
		cost, _ := root.placeOf(path)
		return []Edit{{Path: list, Change: Strains, Value: append(slices.Clip(items), own.another(item, len(items))), Cost: cost + 1}}
	}
	return nil
}

func (s *Schema) otherValues(value any) (change Change, others []any) {
	if len(s.Enum) > 0 {
		return Chooses, s.Enum[:min(len(s.Enum), maxChoices)]
	}
	if s.Nullable {
		others = append(others, nil)
	}
	switch value := value.(type) {
	case bool:
		return Chooses, []any{!value}
	case map[string]any:
		if len(s.Required) == 0 && s.MinProperties == 0 {
			others = append(others, map[string]any{})
		}
	case []any:
		others = append(others, s.otherLists(value)...)
	}
	if s.Type == "string" && formats[s.Format] == "" || s.IntOrString {
		others = append(others, asValues(lists.Where([]string{"", malformed}, s.allowsText))...)
	}
	if s.Type == "integer" || s.Type == "number" || s.IntOrString {
		others = append(others, s.otherNumbers()...)
	}
	return Strains, others
}

func (s *Schema) otherNumbers() []any {
	largest := int64(Large)
	if s.Maximum != nil && *s.Maximum < Large {
		largest = int64(*s.Maximum)
	}
	return s.allowedIntegers(0, -1, largest)
}

func (s *Schema) otherLists(items []any) (others []any) {
	if s.MinItems == 0 {
		others = append(others, []any{})
	}
	if len(items) == 0 || s.MaxItems != nil && len(items) >= *s.MaxItems {
		return others
	}
	others = append(others, append(slices.Clip(items), s.another(items[0], len(items))))
	if s.ListType != "map" && s.ListType != "set" {
		others = append(others, append(slices.Clip(items), items[0]))
	}
	return others
}
