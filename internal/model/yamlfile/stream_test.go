package yamlfile

import (
	"fmt"
	"strings"
	"testing"
)

// summary gives each manifest's name, its line, its label x and that label's line.
func summary(text string) (string, error) {
	var found []string
	err := EachManifestOf("f", strings.NewReader(text), func(manifest Manifest) error {
		object, err := manifest.Object()
		if err == nil {
			label := manifest.At("metadata", "labels", "x")
			found = append(found, fmt.Sprintf("%s:%d %s:%d", object.GetName(), manifest.Node.Line, object.GetLabels()["x"], label.Node.Line))
		}
		return err
	})
	return strings.Join(found, ", "), err
}

func inYAML(name string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata:\n  name: " + name + "\n  labels:\n    x: one\n"
}

func inJSON(name string) string {
	return `{"apiVersion": "v1", "kind": "Pod",` + "\n\t" + `"metadata": {"name": "` + name + `", "labels": {"x": "\/\ud83d\ude00"}}}`
}

func TestManifestsThatKubectlReads(t *testing.T) {
	const two = "a:1 one:6, b:8 one:13"
	a, b := inYAML("a"), inYAML("b")
	for name, test := range map[string]struct{ text, want string }{
		"two documents":         {a + "---\n" + b, two},
		"an end marker":         {a + "...\n" + b, two},
		"CRLF":                  {strings.ReplaceAll(a+"---\n"+b, "\n", "\r\n"), two},
		"CR":                    {strings.ReplaceAll(a+"---\n"+b, "\n", "\r"), two},
		"a later BOM":           {"\ufeff" + a + "---\n\ufeff" + b, two},
		"a BOM on a separator":  {a + "\ufeff---\n" + b, two},
		"empty documents":       {"---\n---\n# nothing\n---\n---\n" + a + "...\n--- # next\n" + b + "---", "a:6 one:11, b:14 one:19"},
		"a repeated label":      {a + "    x: two\n", "a:1 two:7"},
		"JSON after JSON":       {inJSON("a") + inJSON("b") + "\n\n" + inJSON("c"), "a:1 /😀:2, b:2 /😀:3, c:5 /😀:6"},
		"YAML after JSON":       {inJSON("a") + "\n---\n" + b, "a:1 /😀:2, b:4 one:9"},
		"a List in a List":      {"kind: List\nitems:\n- kind: List\n  items:\n  - " + strings.ReplaceAll(a, "\n", "\n    "), "a:5 one:10"},
		"a typed List":          {"apiVersion: v1\nkind: PodList\nitems:\n- metadata: {name: a, labels: {x: one}}", "a:4 one:4"},
		"an empty List":         {"kind: List\nitems:\n---\n" + a, "a:4 one:9"},
		"a file of hookproof's": {"apiVersion: hookproof/v1\n---\n" + a, "a:3 one:8"},
	} {
		if got, err := summary(test.text); got != test.want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, test.want)
		}
	}
}

func TestManifestsThatOnlyYAMLAllows(t *testing.T) {
	a, b := inYAML("a"), inYAML("b")
	const flow = "{apiVersion: v1, kind: Pod, metadata: {name: c, labels: {x: one}}}\n"
	for name, test := range map[string]struct{ text, want string }{
		"a directive":             {"%YAML 1.1\n---\n" + a, "a:3 one:8"},
		"directives and comments": {"# top\n%YAML 1.1 # old\n\n%TAG !e! tag:example.com,2000:\n# more\n---\n" + a, "a:7 one:12"},
		"a later directive":       {a + "...\n%YAML 1.1\n---\n" + b, "a:1 one:6, b:10 one:15"},
		"content on a separator":  {"--- " + flow + "--- " + flow + "---\n" + a, "c:1 one:1, c:2 one:2, a:4 one:9"},
		"JSON on a separator":     {a + "--- " + inJSON("b"), "a:1 one:6, b:7 /😀:8"},
		"a tag on a separator":    {a + "--- !!map\n" + b, "a:1 one:6, b:7 one:13"},
		"a directive in a string": {strings.Replace(a, "one", "\"one\n%YAML 1.1\n\"", 1), "a:1 one %YAML 1.1 :6"},
	} {
		if got, err := summary(test.text); got != test.want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, test.want)
		}
	}
}

func TestAMistakeInALaterManifestHasItsLine(t *testing.T) {
	first := inYAML("a") + "---\n"
	for text, want := range map[string]string{
		first + "a:\n\tb: 1\n":                         "f:9: a tab",
		first + "a: 1\nb: c: d\n":                      "f:9: mapping values",
		first + "```yaml\na: 1\n```\n":                 "f:8: a Markdown fence",
		first + "a:\u00a01\nb: 2\n":                    "f:8: a no-break space",
		first + "a: *b\n":                              "starts at line 8: yaml: unknown anchor",
		first + "a: Z\xfcrich\n":                       "starts at line 8: yaml: invalid",
		first + "%YAML 1.2\n---\na: 1\n":               "f:8: a %YAML line",
		first + "a: 1\n---b: 2\n":                      "separator",
		first + "- a\n":                                "f:8: a manifest needs",
		first + inYAML("b") + inYAML("c"):              "f:14: the key \"apiVersion\" is already defined at line 8",
		first + "{kind: Pod}\n{kind: Pod}\n":           "document start",
		inJSON("a") + inJSON("b") + "\n{\"a\": \"b}\n": "unexpected end",
	} {
		if _, err := summary(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
