package helm

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/operator/install"
)

const reference = `(\$?\w*(?:\.\w+)+|\$\w+)`

var (
	// A template compares a value with words in these ways: eq .Values.a "x" "y", eq "x" .Values.a, has .Values.a (list "x" "y").
	comparedWith = regexp.MustCompile(`\b(?:eq|ne|has)\s+\(?(?:(?:toString|lower)\s+)?` + reference + `(?:\s*\|[^(){}]*)?\)?\s+(?:\(list\s+)?((?:"[\w.-]+"\s*)+)`)
	comparedTo   = regexp.MustCompile(`\b(?:eq|ne)\s+("[\w.-]+")\s+\(?` + reference)
	assigned     = regexp.MustCompile(`(\$\w+)\s*:=\s*` + reference)
	quotedWord   = regexp.MustCompile(`"([\w.-]+)"`)
)

// Choices lists, by a value's name, the words that the chart's schema allows for it or that a template compares it with.
func Choices(of install.Path) map[string][]string {
	loaded := of.(*path).current.chart
	compared := map[string][]string{}
	for _, template := range templatesOf(loaded) {
		addComparisons(compared, string(template.Data))
	}
	var schema map[string]any
	_ = json.Unmarshal(loaded.Schema, &schema) // the render reports a schema that is broken
	choices := map[string][]string{}
	for _, value := range Values(of) {
		words := enumOf(schema, value.Name)
		// Inside `with`, and in a dependency, a template has only the end of the name.
		for rest := value.Name; rest != ""; _, rest, _ = strings.Cut(rest, ".") {
			words = lists.With(words, compared[rest]...)
		}
		if len(words) > 0 {
			choices[value.Name] = words
		}
	}
	return choices
}

func addComparisons(compared map[string][]string, template string) {
	variables := map[string]string{}
	for _, match := range assigned.FindAllStringSubmatch(template, -1) {
		variables[match[1]] = match[2]
	}
	add := func(name, words string) {
		if source, isVariable := variables[name]; isVariable {
			name = source
		}
		if _, below, hasRoot := strings.Cut(name, ".Values."); hasRoot {
			name = below
		} else {
			_, name, _ = strings.Cut(name, ".")
		}
		for _, word := range quotedWord.FindAllStringSubmatch(words, -1) {
			compared[name] = lists.With(compared[name], word[1])
		}
	}
	for _, match := range comparedWith.FindAllStringSubmatch(template, -1) {
		add(match[1], match[2])
	}
	for _, match := range comparedTo.FindAllStringSubmatch(template, -1) {
		add(match[2], match[1])
	}
}

func enumOf(schema map[string]any, name string) (words []string) {
	var fields []string
	for key := range strings.SplitSeq(name, ".") {
		fields = append(fields, "properties", key)
	}
	allowed, _ := objects.At(schema, append(fields, "enum")...).([]any)
	for _, item := range allowed {
		if word, isText := item.(string); isText {
			words = append(words, word)
		}
	}
	return words
}

var needsRelease = regexp.MustCompile(asksCluster.String() + `|\.Capabilities\.KubeVersion|\.Release\.IsUpgrade`)

// MayActOnCluster reports whether a value is named in a template that asks the cluster, or in the notes. No render shows all that it does.
func MayActOnCluster(of install.Path, name string) bool {
	for _, template := range templatesOf(of.(*path).current.chart) {
		text := string(template.Data)
		if strings.Contains(text, ".Values."+name) && (needsRelease.MatchString(text) || strings.HasSuffix(template.Name, "NOTES.txt")) {
			return true
		}
	}
	return false
}

// GivesBrokenYAML reports whether a chart did not render because what its templates printed cannot be parsed.
func GivesBrokenYAML(failure error) bool {
	text := redact.Original(failure).Error()
	return !ownRefusal.MatchString(text) && slices.ContainsFunc([]string{"YAML parse error", "yaml: line "}, func(sign string) bool { return strings.Contains(text, sign) })
}

// TakesApart reports whether a template ranges over a list, whose items may then have a shape of the chart's own.
func TakesApart(of install.Path, name string) bool {
	loop := regexp.MustCompile(`\brange\b[^}]*\.Values\.` + regexp.QuoteMeta(name) + `\b`)
	return slices.ContainsFunc(templatesOf(of.(*path).current.chart), func(template *chart.File) bool { return loop.Match(template.Data) })
}
