// Package yamlfile reads the YAML and JSON files that users write. Its errors name the file and the line.
package yamlfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Document is one document of a file, or a part of one.
type Document struct {
	File string
	Node *yaml.Node
	// Comment is the one at the top of a whole document.
	Comment string
}

// Read returns the documents of a file, without the empty ones.
func Read(path string) ([]Document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := readLimited(path, file)
	if err != nil {
		return nil, err
	}
	return newParser(path, func(string) bool { return false }).parse(data)
}

// parser turns the text of one file into documents, whole or piece by piece.
type parser struct {
	meter
	// linesBefore is how many lines of the file come before the next piece.
	linesBefore int
}

func newParser(file string, mayRepeat func(key string) bool) *parser {
	return &parser{meter: meter{file: file, anchors: map[*yaml.Node]int{}, mayRepeat: mayRepeat}}
}

func (p *parser) parse(text []byte) (documents []Document, _ error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(withYAMLEscapes(text))); ; {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, cmp.Or(p.commonCause(text, err), located(p.file, p.linesBefore, err))
		}
		adjust(&node, p.linesBefore)
		if err := p.add(&node); err != nil {
			return nil, err
		}
		if root := node.Content[0]; root.ShortTag() != "!!null" {
			documents = append(documents, Document{File: p.file, Node: root, Comment: commentAbove(&node)})
		}
	}
}

// adjust moves a piece's nodes down to their lines in the file, and keeps dates as text, as Helm does.
func adjust(node *yaml.Node, lines int) {
	node.Line += lines
	if node.Kind == yaml.ScalarNode && node.ShortTag() == "!!timestamp" {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		adjust(child, lines)
	}
}

// commentAbove gathers what the parser spreads over a document, its root and the first key.
func commentAbove(node *yaml.Node) string {
	if len(node.Content) == 0 {
		return node.HeadComment
	}
	return node.HeadComment + "\n" + commentAbove(node.Content[0])
}

// ReadOne reads a file of one of hookproof's own kinds.
func ReadOne(path, kind string) (Document, error) {
	documents, err := Read(path)
	if err != nil {
		return Document{}, err
	}
	if len(documents) != 1 {
		return Document{}, fmt.Errorf("%s: a %s file holds one document, and this has %d", path, strings.ToLower(kind), len(documents))
	}
	// The version comes first: the fields of another one would only look misspelt.
	var header struct {
		APIVersion string `yaml:"apiVersion"`
		Kind       string `yaml:"kind"`
	}
	if err := documents[0].Decode(&header); err != nil {
		return Document{}, err
	}
	if header.APIVersion != "hookproof/v1" || header.Kind != kind {
		return Document{}, documents[0].At("apiVersion").Errorf("wanted apiVersion hookproof/v1 and kind %s, found %q and %q", kind, header.APIVersion, header.Kind)
	}
	return documents[0], nil
}

// Decode fills out from the document.
func (d Document) Decode(out any) error {
	if err := d.Node.Decode(out); err != nil {
		return located(d.File, 0, err)
	}
	return nil
}

// At follows keys and list indexes as far as they lead.
func (d Document) At(path ...string) Document {
	nearest, _ := d.Find(path...)
	return nearest
}

// Find is At, and also reports whether the path led all the way.
func (d Document) Find(path ...string) (Document, bool) {
	if d.Node.Kind == yaml.AliasNode {
		d.Node = d.Node.Alias
	}
	if len(path) == 0 {
		return d, true
	}
	if index, err := strconv.Atoi(path[0]); err == nil && d.Node.Kind == yaml.SequenceNode && index < len(d.Node.Content) {
		return d.with(d.Node.Content[index]).Find(path[1:]...)
	}
	// Backwards, since the last of a manifest's repeated keys counts.
	for i := len(d.Node.Content) - 1; d.Node.Kind == yaml.MappingNode && i > 0; i -= 2 {
		if d.Node.Content[i-1].Value == path[0] {
			return d.with(d.Node.Content[i]).Find(path[1:]...)
		}
	}
	return d, false
}

// Position is file:line, or File alone for a document that was never text.
func (d Document) Position() string {
	if d.Node.Line == 0 {
		return d.File
	}
	return fmt.Sprintf("%s:%d", d.File, d.Node.Line)
}

// Errorf is an error at this place.
func (d Document) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", d.Position(), fmt.Errorf(format, args...))
}

var parserPosition = regexp.MustCompile(`(?s)^yaml: (?:unmarshal errors:\s+)?line (\d+): (.*)`)

func located(path string, linesBefore int, err error) error {
	if list, isList := errors.AsType[*yaml.TypeError](err); isList {
		list.Errors = list.Errors[:min(len(list.Errors), MaxErrors)]
	}
	if match := parserPosition.FindStringSubmatch(err.Error()); match != nil {
		line, _ := strconv.Atoi(match[1])
		return fmt.Errorf("%s:%d: %s", path, linesBefore+line, match[2])
	}
	if linesBefore > 0 {
		return fmt.Errorf("%s: in the document that starts at line %d: %w", path, linesBefore+1, err)
	}
	return fmt.Errorf("%s: %w", path, err)
}

// commonCause names what an editor or a paste has left in a file. The parser may give a neighbouring line for it.
func (p *parser) commonCause(text []byte, err error) error {
	from := 0
	if match := parserPosition.FindStringSubmatch(err.Error()); match != nil {
		from, _ = strconv.Atoi(match[1])
	}
	isBadStart := strings.Contains(err.Error(), "tab") || strings.Contains(err.Error(), "cannot start any token")
	for i, line := range strings.Split(string(text), "\n") {
		at := fmt.Sprintf("%s:%d", p.file, p.linesBefore+i+1)
		line = strings.TrimLeft(line, " ")
		switch {
		case strings.HasPrefix(line, "%YAML") && strings.Contains(err.Error(), "incompatible YAML"):
			return fmt.Errorf("%s: a %%YAML line for a version other than 1.1, which Kubernetes reads; take this line out", at)
		case isBadStart && i+1 >= from && strings.HasPrefix(line, "\t"):
			return fmt.Errorf("%s: a tab in the indentation; YAML takes only spaces there", at)
		case isBadStart && i+1 >= from && strings.HasPrefix(line, "```"):
			return fmt.Errorf("%s: a Markdown fence; take this line out", at)
		case i+2 >= from && i <= from && (strings.HasPrefix(line, "\u00a0") || strings.Contains(line, ":\u00a0")):
			return fmt.Errorf("%s: a no-break space; YAML takes only a plain space there", at)
		}
	}
	return nil
}
