package yamlfile

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// eachPlainValue visits the scalars that are neither keys, nor quoted, nor tagged.
func eachPlainValue(node *yaml.Node, visit func(*yaml.Node)) {
	if node.Kind == yaml.ScalarNode && node.Style == 0 {
		visit(node)
	}
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			eachPlainValue(child, visit)
		}
	}
}

var (
	oldTrue  = strings.Fields("y Y yes Yes YES on On ON")
	oldFalse = strings.Fields("n N no No NO off Off OFF")
	// As a number, 1.30 would come out as 1.3.
	endsInZero = regexp.MustCompile(`^[1-9]\d*\.[1-9]\d*0$`)
)

// ReadAsValues has this part decoded as a chart's values: `no` is false, as in YAML 1.1, and a version such as 1.30 stays as written.
func (d Document) ReadAsValues() {
	eachPlainValue(d.Node, func(node *yaml.Node) {
		switch isTrue := slices.Contains(oldTrue, node.Value); {
		case isTrue, slices.Contains(oldFalse, node.Value):
			node.Tag, node.Value = "!!bool", strconv.FormatBool(isTrue)
		case endsInZero.MatchString(node.Value):
			node.Tag = "!!str"
		}
	})
}

var jsonEscape = regexp.MustCompile(`\\u[dD][89abAB]..\\u....|\\.`)

// withYAMLEscapes spells out the two escapes of JSON that the YAML parser lacks: \/ and surrogate pairs.
func withYAMLEscapes(data []byte) []byte {
	if !json.Valid(data) {
		return data
	}
	return jsonEscape.ReplaceAllFunc(data, func(escape []byte) []byte {
		var text string
		if (len(escape) > 2 || escape[1] == '/') && json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &text) == nil {
			return []byte(text)
		}
		return escape
	})
}
