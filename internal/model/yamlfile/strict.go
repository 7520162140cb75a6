package yamlfile

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hookproof/hookproof/internal/host/spelling"
)

// DecodeStrict is Decode, but a key that out has no field for is an error, and a value of the wrong
// form is shown the right one.
func (d Document) DecodeStrict(out any) error {
	if err := d.checkForm("the file", reflect.TypeOf(out)); err != nil {
		return err
	}
	return d.Decode(out)
}

func (d Document) with(node *yaml.Node) Document { return Document{File: d.File, Node: node} }

// checkForm follows aliases, which Read has measured.
func (d Document) checkForm(name string, target reflect.Type) error {
	node := d.Node
	switch {
	case node.Kind == yaml.AliasNode:
		return d.with(node.Alias).checkForm(name, target)
	case target.Kind() == reflect.Pointer:
		return d.checkForm(name, target.Elem())
	case target.Kind() == reflect.Interface, node.ShortTag() == "!!null":
		return nil
	case target.Kind() == reflect.Slice:
		return d.checkList(name, target)
	case target.Kind() == reflect.Struct, target.Kind() == reflect.Map:
		return d.checkMapping(name, target)
	case node.Kind == yaml.ScalarNode && node.Decode(reflect.New(target).Interface()) == nil:
		return nil
	case target == reflect.TypeFor[time.Duration]() && node.ShortTag() == "!!int":
		return d.Errorf("%s needs a unit, as in `%s: %ss`", name, name, node.Value)
	}
	return d.Errorf("%s must be %s", name, formOf(target))
}

func formOf(target reflect.Type) string {
	switch {
	case target == reflect.TypeFor[time.Duration]():
		return "a duration, such as 90s or 5m"
	case target.Kind() == reflect.Bool:
		return "true or false"
	case target.Kind() == reflect.Int:
		return "a whole number"
	}
	return "one piece of text; put it in quotes if it has a colon or brackets"
}

// example is the user's own value, if it is short and plain.
func (d Document) example() string {
	if d.Node.Kind != yaml.ScalarNode || len(d.Node.Value) > 60 || strings.ContainsAny(d.Node.Value, "\n=@") {
		return "…"
	}
	return d.Node.Value
}

func (d Document) checkList(name string, target reflect.Type) error {
	if d.Node.Kind != yaml.SequenceNode {
		return d.Errorf("%s must be a list, as in `%s: [%s]`", name, name, d.example())
	}
	for _, item := range d.Node.Content {
		if err := d.with(item).checkForm("an item of "+name, target.Elem()); err != nil {
			return err
		}
	}
	return nil
}

func (d Document) checkMapping(name string, target reflect.Type) error {
	fields, first := fieldsOf(target)
	if d.Node.Kind != yaml.MappingNode {
		return d.Errorf("%s must be a mapping, such as `%s`", name, fmt.Sprintf("{%s: %s}", cmp.Or(first, "key"), d.example()))
	}
	for pair := range slices.Chunk(d.Node.Content, 2) {
		key, value := pair[0], d.with(pair[1])
		field, known := fields[key.Value]
		switch {
		case key.ShortTag() == "!!merge" && value.Node.Kind == yaml.SequenceNode:
			field = reflect.SliceOf(target)
		case key.ShortTag() == "!!merge":
			field = target
		case target.Kind() == reflect.Map:
			field = target.Elem()
		case !known:
			return d.with(key).Errorf("%w", spelling.Unknown("field", key.Value, slices.Sorted(maps.Keys(fields))))
		}
		if err := value.checkForm(key.Value, field); err != nil {
			return err
		}
	}
	return nil
}

// fieldsOf returns a struct's fields by their keys, and the first key.
func fieldsOf(target reflect.Type) (fields map[string]reflect.Type, first string) {
	if target.Kind() != reflect.Struct {
		return nil, ""
	}
	fields = map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(target) {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" && name != "-" {
			fields[name] = field.Type
			first = cmp.Or(first, name)
		}
	}
	return fields, first
}
