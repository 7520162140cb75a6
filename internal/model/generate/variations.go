package generate

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"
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
	if items, isList := e.Value.([]any); isList {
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
	Large = 100_000
	// borrowedCost is that of a step within one of Kubernetes' own types, where one among the operator's costs 1.
	borrowedCost = 3
	maxChoices   = 8
)

// Variations lists the edits of an object at a path and below it.
func Variations(root *Schema, object map[string]any, at Path) (edits []Edit) {
	visit := func(path Path, value any) bool {
		isServers := len(path) == 2 && path[0] == "metadata" && !metadata.has(path.name())
		if isIdentity(path) || isServers || path.Within(Path{"status"}) {
			return false
		}
		edits = append(edits, root.editsOf(path, value)...)
		return true
	}
	if value, found := at.Get(object); found {
		visit(at, value)
		at.Walk(object, visit)
	}
	if name, named := namePath.Get(object); named && len(at) == 0 {
		edits = append(edits, Edit{Path: generateNamePath, Change: Renames, Value: fmt.Sprint(name, "-"), Cost: 1})
	}
	return edits
}

// editsOf lists those of one value, and the additions to it.
func (s *Schema) editsOf(path Path, value any) (edits []Edit) {
	own := s.at(path).describing(value)
	if fields, isObject := value.(map[string]any); isObject {
		for _, name := range own.names() {
			if _, present := fields[name]; !present {
				edits = append(edits, Edit{Path: path.Child(name), Change: Adds, Value: own.Properties[name].smallest(name, 0), Cost: s.costOf(path.Child(name))})
			}
		}
	}
	if len(path) == 0 || slices.Equal(path, Path{"metadata"}) {
		return edits
	}
	cost := s.costOf(path)
	if name, isField := path[len(path)-1].(string); isField && !s.at(path[:len(path)-1]).requires(name) {
		edits = append(edits, Edit{Path: path, Change: Removes, Cost: cost})
	}
	change, others := own.otherValues(value)
	for _, other := range others {
		if !same(other, value) {
			edits = append(edits, Edit{Path: path, Change: change, Value: other, Cost: cost + 1})
		}
	}
	return edits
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
		for _, text := range []string{"", malformed} {
			if s.textJudge()(text) {
				others = append(others, text)
			}
		}
	}
	if s.Type == "integer" || s.Type == "number" || s.IntOrString {
		others = append(others, s.otherNumbers()...)
	}
	return Strains, others
}

func (s *Schema) otherNumbers() (others []any) {
	largest := int64(Large)
	if s.Maximum != nil && *s.Maximum < Large {
		largest = int64(*s.Maximum)
	}
	for _, number := range []int64{0, -1, largest} {
		if s.allowsNumber(float64(number)) {
			others = append(others, number)
		}
	}
	return others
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

func (s *Schema) costOf(path Path) (cost int) {
	// In a built-in kind every field is Kubernetes' own, and only the depth counts.
	isBuiltIn := s.isBuiltIn
	step := 1
	for _, next := range path {
		if s.isBorrowed() && !isBuiltIn {
			step = borrowedCost
		}
		if _, isName := next.(string); isName {
			cost += step
		}
		s = s.child(next)
	}
	return cost
}
