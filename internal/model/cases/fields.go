package cases

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

// pathsOf reads a list of fields. The case must have each, or the expectation would hold whatever the mutator does.
func (c *Case) pathsOf(annotation, list string) (paths []generate.Path, err error) {
	for _, text := range strings.Fields(strings.ReplaceAll(list, ",", " ")) {
		path, err := generate.ParsePath(text)
		if err != nil {
			return nil, fmt.Errorf("%s%s: %w", prefix, annotation, err)
		}
		if _, present := path.Get(c.Object.Object); !present && annotation == "removes" {
			return nil, fmt.Errorf("%sremoves names %s, which the case does not have", prefix, path)
		}
		paths = append(paths, path)
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s%s needs a field, such as spec.replicas", prefix, annotation)
	}
	return paths, nil
}

// judgeFields holds if the object, as it would be stored, lacks and has the fields that the case says.
func (c *Case) judgeFields(outcome Outcome) error {
	for _, path := range c.Removes {
		if now := c.returned(path, outcome); now != nil {
			err := assert.Wanted(fmt.Sprintf("%s of %s to be removed", path, c), "%s", AsYAML(now))
			return remedy.With(err, "Have the mutating webhook remove this field, or correct the case.")
		}
	}
	for _, path := range c.Keeps {
		was, _ := path.Get(c.Object.Object)
		if now := c.returned(path, outcome); AsYAML(was) != AsYAML(now) {
			err := assert.Wanted(fmt.Sprintf("%s of %s to stay %s", path, c, AsYAML(was)), "%s", AsYAML(now))
			return remedy.With(err, "Have the mutating webhook leave this field alone, or correct the case.")
		}
	}
	return nil
}

// returned is what has become of the value at a path of the case, or nil. An item that has a name is
// found by that, since others may have been put before it.
func (c *Case) returned(path generate.Path, outcome Outcome) any {
	var sent, now any = c.Object.Object, outcome.Object
	for _, step := range path {
		sent, _ = generate.Path{step}.Get(sent)
		if items, isList := now.([]any); isList && nameOf(sent) != nil {
			index := slices.IndexFunc(items, func(item any) bool { return reflect.DeepEqual(nameOf(item), nameOf(sent)) })
			if index < 0 {
				return nil
			}
			step = index
		}
		now, _ = generate.Path{step}.Get(now)
	}
	return now
}
