package helm

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/pkg/scenario"
)

const (
	schemaKey = "openAPIV3Schema"
	// stubKey stands in a file for a schema that was taken out. Its value is the schema's index.
	stubKey = "x-hookproof-schema"
)

// schemas are those of a chart's CRDs that no value can change. They are most of its text, which Helm parses several times in each render.
type schemas []map[string]any

// ForManyRenders returns a copy of a chart's path that gives the same objects, and parses the CRDs' schemas only once.
// It is only to be rendered, and its objects only to be read, since all renders share those schemas.
func ForManyRenders(of install.Path) install.Path {
	p := With(of).(*path)
	if slices.ContainsFunc(p.current.patches, func(patch scenario.Patch) bool { return patch.Kind == "CustomResourceDefinition" }) {
		return p // a patch may reach into a schema
	}
	p.current.files = maps.Clone(p.current.files)
	for name, content := range p.current.files {
		if bytes.Contains(content, []byte(schemaKey)) && !strings.HasSuffix(name, "values.yaml") {
			p.current.files[name] = p.current.schemas.takeFrom(content)
		}
	}
	return p
}

// takeFrom returns a file with a stub in place of each schema that is plain YAML.
func (s *schemas) takeFrom(file []byte) []byte {
	var kept bytes.Buffer
	lines := slices.Collect(bytes.Lines(file))
	for i := 0; i < len(lines); i++ {
		kept.Write(lines[i])
		if string(bytes.TrimSpace(lines[i])) != schemaKey+":" {
			continue
		}
		block := blockBelow(indentOf(lines[i]), lines[i+1:])
		text := bytes.Join(block, nil)
		var schema map[string]any
		if bytes.Contains(text, []byte("{{")) || yaml.Unmarshal(text, &schema) != nil || len(schema) == 0 {
			continue
		}
		fmt.Fprintf(&kept, "%*s%s: %d\n", indentOf(lines[i])+1, "", stubKey, len(*s))
		*s = append(*s, schema)
		i += len(block)
	}
	return kept.Bytes()
}

// printsNothing matches a line that is blank, a comment, or one action that only steers the template.
var printsNothing = regexp.MustCompile(`^\s*(#.*|\{\{-?\s*(if|else|end)\b[^{}]*\}\})?\s*$`)

// blockBelow returns the lines that belong to a key. Any action that may print into the block is among them.
func blockBelow(indent int, lines [][]byte) [][]byte {
	end := 0
	for i, line := range lines {
		text := bytes.TrimSpace(line)
		isAction := bytes.HasPrefix(text, []byte("{{"))
		switch {
		case len(text) > 0 && !isAction && indentOf(line) > indent:
			end = i + 1
		case printsNothing.Match(line):
		case isAction:
			return lines[:i+1]
		default:
			return lines[:end]
		}
	}
	return lines[:end]
}

func indentOf(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " ")) }

// putInto replaces the stubs in rendered CRDs.
func (s schemas) putInto(shipped []*unstructured.Unstructured) {
	if len(s) == 0 {
		return
	}
	for _, crd := range objects.OfKind(shipped, "CustomResourceDefinition") {
		versions, _ := objects.At(crd.Object, "spec", "versions").([]any)
		for _, item := range versions {
			version, _ := item.(map[string]any)
			holder, _ := version["schema"].(map[string]any)
			index, isStub := objects.At(holder, schemaKey, stubKey).(int64)
			if isStub && index >= 0 && index < int64(len(s)) {
				holder[schemaKey] = s[index]
			}
		}
	}
}
