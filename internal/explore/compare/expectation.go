package compare

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
)

// expectation returns the case by which a user says that a difference is meant. Where the present
// release breaks on the object, the case expects acceptance, and so fails until that is mended.
func expectation(sent *probe, difference Difference) *cases.Case {
	c := sent.With(sent.Object.Object)
	// The present release cannot store a base that it denies.
	if sent.Base != nil && sent.parent.hasOtherVerdict {
		c = sent.Base.With(sent.Base.Object.Object)
	}
	c = withOwnName(c)
	switch now := difference.Present; now.Verdict {
	case cases.Denied, cases.Refused:
		c = explore.Denial{Trial: &explore.Trial{Case: c, Outcome: now}, Specimen: sent.specimen}.Expected()
		c.Expect = now.Verdict
	case cases.Accepted:
		for _, field := range difference.Fields {
			expectField(c, field, now.Object)
		}
	}
	c.State()
	return c
}

// withOwnName renames an update and its base, since a base is found by its name among all of a scenario's cases.
func withOwnName(c *cases.Case) *cases.Case {
	if c.Base == nil || c.Deletes || c.Subresource != "" {
		return c
	}
	name, rename := fmt.Sprintf("was-%.2x", sha256.Sum256([]byte(c.Key()))), generate.Path{"metadata", "name"}.With
	return c.Base.With(rename(c.Base.Object.Object, name)).Update(rename(c.Object.Object, name))
}

func expectField(c *cases.Case, field generate.Difference, returned map[string]any) {
	path := field.Path
	if !isEmpty(field.Now) {
		c.Defaults = withDefault(c.Defaults, returned, path, steady(field.Now)).(map[string]any)
		return
	}
	if _, isIndex := path[len(path)-1].(int); isIndex {
		list := path[:len(path)-1]
		items, _ := list.Get(returned)
		path = list.Child(len(asList(items))) // another item may have taken its place
	}
	sent, wasSent := path.Get(c.Object.Object)
	switch now, isThere := path.Get(returned); {
	case isThere && !wasSent:
		c.Defaults = withDefault(c.Defaults, returned, path, now).(map[string]any)
	case sent != nil && !isThere:
		c.Removes = append(c.Removes, path)
	default:
		c.Keeps = append(c.Keeps, path)
	}
}

// withDefault adds a value to a case's defaults. These know an item by its name, and a list of plain values only as a whole.
func withDefault(defaults, returned any, path generate.Path, value any) any {
	if len(path) == 0 {
		return value
	}
	below, _ := path[:1].Get(returned)
	if name, isField := path[0].(string); isField {
		fields, _ := defaults.(map[string]any)
		return generate.Path{name}.With(fields, withDefault(fields[name], below, path[1:], value))
	}
	if !isListOfObjects(returned) {
		return returned
	}
	items, name := slices.Clone(asList(defaults)), nameOf(below)
	if name == "" {
		return append(items, withDefault(nil, below, path[1:], value))
	}
	index := slices.IndexFunc(items, func(item any) bool { return nameOf(item) == name })
	if index < 0 {
		index, items = len(items), append(items, map[string]any{"name": name})
	}
	items[index] = withDefault(items[index], below, path[1:], value)
	return items
}
