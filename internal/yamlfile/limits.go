package yamlfile

import (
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

// meter measures a file as it would be with its aliases expanded, without expanding them.
type meter struct {
	file    string
	values  int
	anchors map[*yaml.Node]int
}

func (m *meter) add(node *yaml.Node) error {
	at, before := Document{File: m.file, Node: node}, m.values
	if m.values++; node.Kind == yaml.AliasNode {
		size, complete := m.anchors[node.Alias]
		if !complete {
			return at.Errorf("the anchor %s contains itself", node.Value)
		}
		m.values += size
	}
	if m.values > MaxValues {
		return at.Errorf("more than the limit of %d values, with aliases expanded", MaxValues)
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
