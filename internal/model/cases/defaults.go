package cases

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

// JudgeDefaults holds if the object, as it would be stored, has all that the case expects of it.
func (c *Case) JudgeDefaults(outcome Outcome) error {
	differs := firstDifference("", c.Defaults, outcome.Object)
	if c.Defaults == nil || differs == nil {
		return nil
	}
	wanted := fmt.Sprintf("%s of %s to default to %s", strings.TrimPrefix(differs.path, "."), c, AsYAML(differs.wanted))
	return remedy.With(assert.Wanted(wanted, "%s", AsYAML(differs.found)), "Have the mutating webhook or the schema set this default, or correct the case.")
}

type difference struct {
	path          string
	wanted, found any
}

// firstDifference returns nil if wanted is a part of found.
func firstDifference(path string, wanted, found any) *difference {
	switch wanted := wanted.(type) {
	case map[string]any:
		if foundMap, isMap := found.(map[string]any); isMap || len(wanted) > 0 {
			return mapDifference(path, wanted, foundMap)
		}
	case []any:
		if foundList, isList := found.([]any); isList && len(wanted) > 0 && !slices.ContainsFunc(wanted, isPlain) {
			return listDifference(path, wanted, foundList)
		}
	}
	if reflect.DeepEqual(wanted, found) {
		return nil
	}
	return &difference{path, wanted, found}
}

func isPlain(value any) bool {
	_, isMap := value.(map[string]any)
	return !isMap
}

func mapDifference(path string, wanted, found map[string]any) *difference {
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if differs := firstDifference(path+"."+key, wanted[key], found[key]); differs != nil {
			return differs
		}
	}
	return nil
}

// listDifference finds an item by its name. Items that have none must come in the same order, with any others between them.
func listDifference(path string, wanted, found []any) *difference {
	rest := found
	for _, item := range wanted {
		name := nameOf(item)
		if name == nil {
			index := slices.IndexFunc(rest, func(other any) bool { return firstDifference("", item, other) == nil })
			if index < 0 {
				return &difference{path, wanted, found}
			}
			rest = rest[index+1:]
			continue
		}
		differs := &difference{path, wanted, found}
		for _, other := range found {
			// Some lists use a name twice, as volumeMounts do.
			if differs != nil && reflect.DeepEqual(nameOf(other), name) {
				differs = firstDifference(fmt.Sprintf("%s[name=%v]", path, name), item, other)
			}
		}
		if differs != nil {
			return differs
		}
	}
	return nil
}

func nameOf(item any) any {
	fields, _ := item.(map[string]any)
	return fields["name"]
}

// AsYAML writes a value on one line, as it could be pasted into the annotation.
func AsYAML(value any) string {
	if value == nil {
		return "nothing"
	}
	var node yaml.Node
	_ = node.Encode(value) // it came from JSON
	if node.Kind != yaml.ScalarNode {
		node.Style = yaml.FlowStyle
	}
	text, _ := yaml.Marshal(&node)
	return strings.TrimSpace(string(text))
}

// IsPartOf reports whether an object has all that the case has, apart from its metadata and status.
func (c *Case) IsPartOf(object map[string]any) bool {
	content := maps.Clone(c.Object.Object)
	delete(content, "metadata")
	delete(content, "status")
	return mapDifference("", content, object) == nil
}
