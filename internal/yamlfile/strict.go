package yamlfile

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hookproof/hookproof/internal/spelling"
)

// DecodeStrict is Decode, but a key that out has no field for is an error.
func (d Document) DecodeStrict(out any) error {
	// Decoding first also refuses alias loops and floods, which the walk would follow.
	if err := d.Decode(out); err != nil {
		return err
	}
	return d.checkKeys(d.Node, reflect.TypeOf(out))
}

func (d Document) checkKeys(node *yaml.Node, target reflect.Type) error {
	switch {
	case node.Kind == yaml.AliasNode:
		return d.checkKeys(node.Alias, target)
	case target.Kind() == reflect.Pointer:
		return d.checkKeys(node, target.Elem())
	case node.Kind == yaml.SequenceNode:
		if target.Kind() == reflect.Slice {
			target = target.Elem()
		}
		for _, item := range node.Content {
			if err := d.checkKeys(item, target); err != nil {
				return err
			}
		}
	case node.Kind == yaml.MappingNode && target.Kind() == reflect.Struct:
		fields := fieldsOf(target)
		for pair := range slices.Chunk(node.Content, 2) {
			field, known := fields[pair[0].Value]
			if pair[0].ShortTag() == "!!merge" {
				field = target
			} else if !known {
				return Document{File: d.File, Node: pair[0]}.Errorf("%w", spelling.Unknown("field", pair[0].Value, slices.Sorted(maps.Keys(fields))))
			}
			if err := d.checkKeys(pair[1], field); err != nil {
				return err
			}
		}
	}
	return nil
}

func fieldsOf(target reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(target) {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" && name != "-" {
			fields[name] = field.Type
		}
	}
	return fields
}
