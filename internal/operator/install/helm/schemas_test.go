package helm

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func pathOfFiles(t *testing.T, files map[string]string) install.Path {
	t.Helper()
	files["Chart.yaml"] = "{apiVersion: v2, name: widgets, version: 1.0.0}"
	spec := scenario.Install{Helm: &scenario.Helm{Chart: testfiles.Write(t, files)}}
	chart, err := New(t.Context(), &scenario.Scenario{Release: scenario.Release{Install: spec}}, install.Setting{Edits: &install.Edits{}})
	if err != nil {
		t.Fatal(err)
	}
	return chart
}

func TestForManyRendersGivesTheSameObjects(t *testing.T) {
	const start = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.a.test}
spec:
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: |-
          Two lines,

          # and no comment.
        properties:
          size: {type: integer, maximum: 3}
`
	for name, test := range map[string]struct {
		template string
		taken    int
	}{
		"plain":            {start + "    served: true\n", 1},
		"from Windows":     {strings.ReplaceAll(start+"    served: true\n", "\n", "\r\n"), 1},
		"behind a switch":  {"{{- if true }}\n" + start + "{{- end }}\n", 1},
		"with a value":     {start + "          name: {default: {{ .Release.Name }}}\n", 0},
		"with a branch":    {start + "{{- if true }}\n          name: {}\n{{- end }}\n", 0},
		"with an addition": {start + `{{- "name: {}" | nindent 10 }}` + "\n", 0},
	} {
		whole := pathOfFiles(t, map[string]string{"templates/crd.yaml": test.template})
		light := ForManyRenders(whole)
		want, wantErr := whole.Objects()
		got, err := With(light).Objects()
		if taken := len(light.(*path).current.schemas); err != nil || wantErr != nil || !reflect.DeepEqual(got, want) || taken != test.taken {
			t.Errorf("%s: took %d, and got %v, %v; wanted %v, %v", name, taken, got, err, want, wantErr)
		}
	}
}

func TestChoicesComeFromTemplatesAndTheSchema(t *testing.T) {
	got := Choices(pathOfFiles(t, map[string]string{
		"values.yaml":        "{a: x, tls: {b: x, c: x, d: x, e: x, plain: x}}",
		"values.schema.json": `{"properties": {"tls": {"properties": {"e": {"enum": ["x", "five"]}}}}}`,
		"templates/a.yaml": `{{ if eq .Values.a "one" "uno" }}{{ end }}{{ with .Values.tls }}{{ if ne "two" .b }}{{ end }}{{ end }}
{{ $mode := $.Values.tls.c }}{{ if eq $mode "three" }}{{ else if has .Values.tls.d (list "four") }}{{ end }}`,
	}))
	want := map[string][]string{"a": {"one", "uno"}, "tls.b": {"two"}, "tls.c": {"three"}, "tls.d": {"four"}, "tls.e": {"x", "five"}}
	if !maps.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v", got)
	}
}
