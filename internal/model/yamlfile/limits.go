package yamlfile

import (
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"
)

// The limits on one file, all far above what a Kubernetes object or a scenario needs.
const (
	MaxSize = 8 << 20
	// MaxValues counts an alias as all that it stands for.
	MaxValues = 2_000_000
	// MaxKeys is for one mapping. The decoder compares each key with every other.
	MaxKeys = 5_000
)

func readLimited(path string, stream io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(stream, MaxSize+1))
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", path, MaxSize>>20)
	}
	return data, err
}

// meter measures a file as it would be with its aliases expanded, without expanding them.
type meter struct {
	file      string
	values    int
	anchors   map[*yaml.Node]int
	mayRepeat func(key string) bool
}

func (m *meter) add(node *yaml.Node) error {
	at, before := Document{File: m.file, Node: node}, m.values
	m.values++
	if node.Kind == yaml.AliasNode {
		size, complete := m.anchors[node.Alias]
		if !complete {
			return at.Errorf("the anchor %s contains itself", node.Value)
		}
		m.values += size
	}
	if m.values > MaxValues {
		return at.Errorf("more than the limit of %d values, with aliases expanded", MaxValues)
	}
	if err := m.checkKeys(node); err != nil {
		return err
	}
	if node.Kind == yaml.MappingNode && len(node.Content) > 2*MaxKeys {
		return at.Errorf("more than the limit of %d keys in one mapping", MaxKeys)
	}
	for _, child := range node.Content {
		if err := m.add(child); err != nil {
			return err
		}
	}
	if node.Anchor != "" {
		m.anchors[node] = m.values - before
	}
	return nil
}

// checkKeys stops at the first key that is there twice. The decoder would list every pair of them.
func (m *meter) checkKeys(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return nil
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		if first, isThere := lines[key.Value]; isThere && key.Kind == yaml.ScalarNode && !m.mayRepeat(key.Value) {
			hint := ""
			if key.Value == "apiVersion" {
				hint = "; put a line with --- between two manifests"
			}
			return Document{File: m.file, Node: key}.Errorf("the key %q is already defined at line %d%s", key.Value, first, hint)
		}
		lines[key.Value] = key.Line
	}
	return nil
}
