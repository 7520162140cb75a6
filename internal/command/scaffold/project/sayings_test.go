package project

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

func wordsOf(t *testing.T, files map[string]string) *generate.Words {
	t.Helper()
	files["Dockerfile"] = "FROM scratch"
	dir := testfiles.Write(t, files)
	git(t, dir, "init", "-q")
	return around(t, dir).Words()
}

func keysOf(words *generate.Words) string {
	var keys []string
	for _, key := range words.Keys {
		keys = append(keys, strings.Join(strings.Fields(key.Name+" "+key.In+" "+strings.Join(key.Values, " ")), " "))
	}
	return strings.Join(keys, ", ")
}

func TestKeysAreFoundInAnyLanguage(t *testing.T) {
	for _, c := range []struct{ file, source, want string }{
		{"a.go", "import (\n\t\"go.example/zap\"\n)\n// \"old.example/key\"\nconst InjectAnnotation = \"op.example/inject\"\nconst group = \"op.example/v1\"", "op.example/inject annotations"},
		{"a.go", "const domain = \"op.example\"\nconst tierLabel = domain + \"/tier\"\nif labels[tierLabel] == \"gold\" {", "op.example/tier labels gold"},
		{"a.go", "var annotationPrefix = \"op.example\"\nconst canaryAnnotation = \"canary\"", "canary annotations, op.example/canary annotations"},
		{"a.py", "PREFIX = 'op.example'\r\nKEY = f\"{PREFIX}/inject\"\r\n", "op.example/inject"},
		{"a.py", "\ufeffif pod[\"labels\"].get(\"sidecar\") == \"please\":", "sidecar labels please"},
		{"a.ts", "if (pod.metadata.annotations?.['op.example/inject'] === 'on') {", "op.example/inject annotations on"},
		{"a.rs", "pub const TEAM_LABEL: &str = \"op.example/team\";", "op.example/team labels"},
		{"src/main/java/com/example/A.java", "public static final String INJECT = \"op.example/inject\";", "op.example/inject"},
		{"chart/values.yaml", "podLabels:\n  app.example/name: a\nargs:\n  - --annotation=op.example/inject\n", "op.example/inject annotations"},
	} {
		if got := keysOf(wordsOf(t, map[string]string{c.file: c.source})); got != c.want {
			t.Errorf("%s: got %q, want %q", c.source, got, c.want)
		}
	}
}

func TestConstantsAreFiledUnderTheNamesBesideThem(t *testing.T) {
	for _, source := range []string{
		"if spec.AccessMode == \"Fast\" || spec.AccessMode != \"Slow\" { // or \"Other\"",
		"switch w.Spec.AccessMode {\ncase \"Fast\":\n\treturn nil\ncase \"Slow\":",
		"var accessModes = []string{\"Fast\", \"Slow\"}",
		"ACCESS_MODES = [\n  'Fast',\n  'Slow',\n]",
		"const (\n\tModeFast Mode = \"Fast\"\n\tModeSlow Mode = \"Slow\"\n)",
		"if spec[\"accessMode\"] not in (\"Fast\", \"Slow\"):",
	} {
		got := wordsOf(t, map[string]string{"a.go": source}).Constants("accessMode")
		if !slices.Equal(got, []string{"Fast", "Slow"}) {
			t.Errorf("%s: got %q", source, got)
		}
	}
}

func TestNoWordIsIgnoredSecretOrAHost(t *testing.T) {
	const hidden = "const mode = \"Hidden\"\nconst key = \"op.example/Hidden\""
	words := wordsOf(t, map[string]string{
		".gitignore": "local.go", "local.go": hidden, "vendor/a/a.go": hidden, "a_test.go": hidden, "tests/a.py": hidden, "README.md": hidden,
		"a.go": `
			const mode = "Shown"
			const adminPassword = "Hidden"
			if user.Mode == "Hidden" {
			if token == "HiddenToo" && mode != "" {
			var passwords = []string{
				"HiddenInAList",
			}
			const secretLabel = "HiddenLabel"
			mode = "ghp_HiddenHiddenHidden"
			mode = "x9Hidden7f3kQ2b8LmZ4pW1c"
			mode = "hidden.corp.example"
			mode = "https://hidden"
			mode = "localhost"
			mode = "10.0.0.1"
			const defaultImage = "hidden.corp.example/app"
			if spec.Host == "database" {`,
	})
	if got := words.Constants("mode"); !slices.Equal(got, []string{"Shown"}) {
		t.Errorf("got %q", got)
	}
	if all := fmt.Sprint(*words); strings.Contains(strings.ToLower(all), "hidden") || words.Constants("host") != nil {
		t.Errorf("got %s", all)
	}
}

func TestOnlyTheOperatorsOwnFoldersAreReadAndOnlySoMuch(t *testing.T) {
	files := map[string]string{
		"op/go.mod": "module op", "op/webhook/z.go": `const a = "op.example/first"`, "op/z.go": `const a = "op.example/beyond"`,
		"other/go.mod": "module other", "other/webhook.go": `const a = "op.example/other"`,
		"api/go.mod": "module api", "api/labels.go": `const a = "op.example/shared"`,
	}
	for i := range maxSource/maxText + 1 {
		files[fmt.Sprintf("op/large%d.go", i)] = strings.Repeat("x", maxText)
	}
	dir := testfiles.Write(t, files)
	git(t, dir, "init", "-q")
	if got := keysOf(around(t, filepath.Join(dir, "op")).Words(filepath.Join(dir, "api"))); got != "op.example/shared, op.example/first" {
		t.Errorf("got %s", got)
	}
}

func TestAPackageInNoProjectHasNoWords(t *testing.T) {
	dir := t.TempDir()
	if words := around(t, dir).Words(dir); len(words.Keys) > 0 {
		t.Errorf("got %v", words.Keys)
	}
}
