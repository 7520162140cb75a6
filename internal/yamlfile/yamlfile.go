// Package yamlfile reads the YAML and JSON files that users write. Its errors name the file and the line.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// MaxSize is the limit on one file, far above that on one Kubernetes object.
const MaxSize = 8 << 20

// Document is one document of a file, or a part of one.
type Document struct {
	File string
	Node *yaml.Node
}

// Read returns the documents of a file, without the empty ones.
func Read(path string) ([]Document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", path, MaxSize>>20)
	}
	var documents []Document
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, located(path, err)
		}
		if root := node.Content[0]; root.ShortTag() != "!!null" {
			documents = append(documents, Document{File: path, Node: root})
		}
	}
}

// Decode fills out from the document. Dates stay text, as they do for kubectl and Helm.
func (d Document) Decode(out any) error {
	keepDatesAsText(d.Node)
	if err := d.Node.Decode(out); err != nil {
		return located(d.File, err)
	}
	return nil
}

func keepDatesAsText(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && node.ShortTag() == "!!timestamp" {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		keepDatesAsText(child)
	}
}

// At follows keys and list indexes as far as they lead.
func (d Document) At(path ...string) Document {
	if len(path) == 0 {
		return d
	}
	for i, child := range d.Node.Content {
		if d.Node.Kind == yaml.SequenceNode && strconv.Itoa(i) == path[0] ||
			d.Node.Kind == yaml.MappingNode && i%2 == 1 && d.Node.Content[i-1].Value == path[0] {
			return Document{File: d.File, Node: child}.At(path[1:]...)
		}
	}
	return d
}

// Position is file:line.
func (d Document) Position() string { return fmt.Sprintf("%s:%d", d.File, d.Node.Line) }

// Errorf is an error at this place.
func (d Document) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", d.Position(), fmt.Errorf(format, args...))
}

var parserPosition = regexp.MustCompile(`(?s)^yaml: (?:unmarshal errors:\s+)?line (\d+): (.*)`)

func located(path string, err error) error {
	if match := parserPosition.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("%s:%s: %s", path, match[1], match[2])
	}
	return fmt.Errorf("%s: %w", path, err)
}
