package generate

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hookproof/hookproof/internal/host/lists"
)

// Path leads to a value. Each step is a name or a list's index.
type Path []any

// Child is the path one step further.
func (p Path) Child(step any) Path { return append(slices.Clip(p), step) }

// String writes it as Kubernetes does: spec.parts[0].name, or metadata.labels[example.com/tier].
func (p Path) String() string { return p.text(strconv.Itoa) }

func (p Path) text(index func(int) string) string {
	var text strings.Builder
	for _, step := range p {
		switch step := step.(type) {
		case int:
			text.WriteString("[" + index(step) + "]")
		case string:
			if step == "" || strings.ContainsFunc(step, needsBrackets) {
				text.WriteString("[" + step + "]")
			} else {
				text.WriteString("." + step)
			}
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

func needsBrackets(letter rune) bool {
	return letter > unicode.MaxASCII || !unicode.IsLetter(letter) && !unicode.IsDigit(letter) && letter != '_' && letter != '-'
}

var (
	wholePath = regexp.MustCompile(`^[\w-]+(\.[\w-]+|\[[^\]]+\])*$`)
	pathStep  = regexp.MustCompile(`\[([^\]]+)\]|([\w-]+)`)
)

// ParsePath reads what String writes.
func ParsePath(text string) (path Path, err error) {
	if !wholePath.MatchString(text) {
		return nil, fmt.Errorf("%q is no path; write one like spec.parts[0].name or metadata.labels[example.com/tier]", text)
	}
	for _, match := range pathStep.FindAllStringSubmatch(text, -1) {
		if index, err := strconv.ParseUint(match[1], 10, 16); err == nil {
			path = append(path, int(index))
		} else {
			path = append(path, match[1]+match[2])
		}
	}
	return path, nil
}

// Field is String without the indexes, so that it is the same for each item of a list.
func (p Path) Field() string { return p.text(func(int) string { return "" }) }

// Within reports whether the path is another, or leads through it.
func (p Path) Within(other Path) bool {
	return len(p) >= len(other) && slices.Equal(p[:len(other)], other)
}

// IsFieldOf is Within, for any item of a list.
func (p Path) IsFieldOf(other Path) bool {
	return len(p) >= len(other) && p[:len(other)].Field() == other.Field()
}

// Touches reports whether either path is a field of the other.
func (p Path) Touches(other Path) bool { return p.IsFieldOf(other) || other.IsFieldOf(p) }

// name is the last one on the path.
func (p Path) name() string {
	for _, step := range slices.Backward(p) {
		if name, isName := step.(string); isName {
			return name
		}
	}
	return ""
}

// Get returns the value at the path, and whether there is one.
func (p Path) Get(value any) (any, bool) {
	for _, step := range p {
		found := false
		switch step := step.(type) {
		case string:
			fields, _ := value.(map[string]any)
			value, found = fields[step]
		case int:
			items, _ := value.([]any)
			found = step < len(items)
			if found {
				value = items[step]
			}
		}
		if !found {
			return nil, false
		}
	}
	return value, true
}

// removed, as a value for set, takes out what is there.
type removed struct{}

// set returns the whole with another value at the path. It copies only what is on the way, and shares the rest.
func (p Path) set(whole, value any) any {
	if len(p) == 0 {
		return value
	}
	below, _ := p[:1].Get(whole)
	below = p[1:].set(below, value)
	_, isRemoved := below.(removed)
	if index, isIndex := p[0].(int); isIndex {
		items, _ := whole.([]any)
		index = min(index, len(items))
		before, after := items[:index], items[min(index+1, len(items)):]
		if isRemoved {
			return append(append([]any{}, before...), after...)
		}
		return slices.Concat(before, []any{below}, after)
	}
	fields := map[string]any{}
	if present, isMap := whole.(map[string]any); isMap {
		maps.Copy(fields, present)
	}
	if isRemoved {
		delete(fields, p[0].(string))
	} else {
		fields[p[0].(string)] = below
	}
	return fields
}

// With returns the object with a value at the path. The two share all that is not on the way.
func (p Path) With(object map[string]any, value any) map[string]any {
	return p.set(object, value).(map[string]any)
}

// Without returns the object with nothing at the path.
func (p Path) Without(object map[string]any) map[string]any {
	if _, found := p.Get(object); !found {
		return object
	}
	return p.With(object, removed{})
}

// steps lists those that lead one level down from a value, in order.
func steps(value any) (all []any) {
	switch value := value.(type) {
	case map[string]any:
		return asValues(slices.Sorted(maps.Keys(value)))
	case []any:
		for index := range value {
			all = append(all, index)
		}
	}
	return all
}

// Walk visits each value below the path, parents first. It does not go below one for which visit returns false.
func (p Path) Walk(object map[string]any, visit func(Path, any) bool) {
	start, _ := p.Get(object)
	p.walk(start, visit)
}

func (p Path) walk(value any, visit func(Path, any) bool) {
	for _, step := range steps(value) {
		below, _ := Path{step}.Get(value)
		if path := p.Child(step); visit(path, below) {
			path.walk(below, visit)
		}
	}
}

func asValues[T any](list []T) []any { return lists.Map(list, func(item T) any { return item }) }
