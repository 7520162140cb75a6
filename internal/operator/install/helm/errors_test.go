package helm

import (
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func TestNoErrorQuotesAValue(t *testing.T) {
	schema := func(rule string) string {
		return `{"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"conn": {` + rule + `}}}`
	}
	for name, c := range map[string]struct{ file, content, set, says string }{
		"a comma":        {set: "conn=a,q7z", says: "item 1 of set"},
		"an index":       {set: "conn[q7z]=a", says: "item 1 of set"},
		"a pattern":      {"op/values.schema.json", schema(`"pattern": "^a$"`), "conn=q7z", "at '/conn': the value does not match pattern '^a$'"},
		"a format":       {"op/values.schema.json", schema(`"format": "ipv4"`), "conn=q7z", "at '/conn': the value is not valid ipv4"},
		"fail":           {"op/templates/a.yaml", `{{ fail (print "cannot use " .Values.conn) }}`, "conn=q7z-and-more", "cannot use [redacted]"},
		"range":          {"op/templates/a.yaml", `{{ range .Values.conn }}{{ end }}`, "conn=q7z", "can't iterate"},
		"an alias":       {"op/templates/a.yaml", `a: {{ .Values.conn }}`, "conn=*q7z", "unknown anchor"},
		"no kind":        {"op/templates/a.yaml", `{apiVersion: v1, data: {a: {{ .Values.conn }} } }`, "conn=q7z", "is missing"},
		"a subchart":     {"op/charts/conn/Chart.yaml", "{apiVersion: v2, name: conn, version: 1.0.0}", "conn=q7z", "type mismatch on conn"},
		"a file's alias": {"given.yaml", "conn: *q7z", "a=b", "given.yaml"},
		"a file's tag":   {"given.yaml", "conn: !!int q7z", "a=b", "given.yaml"},
		"a file's key":   {"given.yaml", "conn: {{q7z}}", "a=b", "given.yaml"},
	} {
		for _, version := range []int{3, 4} {
			files := chartFiles("op", "op", "")
			files["given.yaml"] = "{}"
			if c.file != "" {
				files[c.file] = c.content
			}
			dir := testfiles.Write(t, files)
			chart := &scenario.Helm{Chart: dir + "/op", ValuesFiles: []string{dir + "/given.yaml"}, Set: []string{c.set}, HelmVersion: version}
			path, err := New(t.Context(), &scenario.Scenario{Release: scenario.Release{Install: scenario.Install{Helm: chart}}}, install.Setting{Edits: &install.Edits{}})
			if err == nil {
				_, err = path.Objects()
			}
			if err == nil || strings.Contains(err.Error(), "q7z") || !strings.Contains(err.Error(), c.says) {
				t.Errorf("%s, with Helm %d: got %v", name, version, err)
			}
		}
	}
}

func TestARequiredValueIsFoundThoughItsMessageHasAGivenOne(t *testing.T) {
	files := chartFiles("op", "op", "")
	files["op/templates/a.yaml"] = `# {{ required "outside needs a host" .Values.host }}`
	chart := &scenario.Helm{Chart: testfiles.Write(t, files) + "/op", Set: []string{"mode=outside"}}
	path, err := New(t.Context(), &scenario.Scenario{Release: scenario.Release{Install: scenario.Install{Helm: chart}}}, install.Setting{Edits: &install.Edits{}})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := path.Objects(); err == nil || Required(path, err) != "host" {
		t.Errorf("got %v", err)
	}
}
