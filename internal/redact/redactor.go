package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/objects"
)

// shortest is the length of the shortest value that is struck out. Shorter ones, such as "true", are ordinary words.
const shortest = 6

// Redactor is Text, and also strikes out the values that it has learnt. The zero value is ready to use.
type Redactor struct {
	spellings map[string]bool
	replacer  *strings.Replacer // nil when there is something new to take in
}

var (
	certificate = regexp.MustCompile(`(?s)-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----`)
	setting     = regexp.MustCompile(`^"?([\w.-]+)"?\s*[:=]\s*["']?(.*?)["']?,?$`)
)

// Learn takes in each value: whole, without the space around it, and line by line. Certificates are no secret.
func (r *Redactor) Learn(values ...[]byte) {
	for _, value := range values {
		text := certificate.ReplaceAllString(string(value), "")
		if strings.TrimSpace(text) == "" {
			continue
		}
		r.learn(text)
		r.learn(strings.TrimSpace(text))
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			// Without its first line, another key would no longer be told by its form.
			if !strings.HasPrefix(line, "-----") {
				r.learn(line)
			}
			if match := setting.FindStringSubmatch(line); match != nil && secretName.MatchString(match[1]) {
				r.learn(match[2])
			}
		}
	}
}

// LearnFrom takes in a Secret's values, and what looks secret in any containers.
func (r *Redactor) LearnFrom(manifests ...*unstructured.Unstructured) {
	for _, object := range manifests {
		for _, container := range objects.Containers(object) {
			r.Learn(SecretsIn(map[string]any(container))...)
		}
		// A release's record is large, and stands nowhere else.
		if object.GetKind() != "Secret" || object.Object["type"] == "helm.sh/release.v1" {
			continue
		}
		data, _, _ := unstructured.NestedStringMap(object.Object, "data")
		delete(data, "namespace") // beside a ServiceAccount's token
		for _, value := range data {
			decoded, _ := base64.StdEncoding.DecodeString(value) // what it could decode is enough
			r.Learn(decoded)
		}
		stringData, _, _ := unstructured.NestedStringMap(object.Object, "stringData")
		for _, value := range stringData {
			r.Learn([]byte(value))
		}
	}
}

func (r *Redactor) learn(value string) {
	if len(value) < shortest || r.spellings[value] {
		return
	}
	if r.spellings == nil {
		r.spellings = map[string]bool{}
	}
	for _, spelling := range spellings(value) {
		r.spellings[spelling] = true
	}
	r.replacer = nil
}

// spellings are the value as it is, quoted by JSON and by Go, in a URL, and in base64: alone, and at
// each of the three places where it can start within something longer.
func spellings(value string) []string {
	inJSON, _ := json.Marshal(value) // any text can be
	inGo := strconv.Quote(value)
	all := []string{value, string(inJSON[1 : len(inJSON)-1]), inGo[1 : len(inGo)-1], url.QueryEscape(value), base64.StdEncoding.EncodeToString([]byte(value))}
	for skip := range 3 {
		if whole := (len(value) - skip) / 3 * 3; whole >= shortest {
			all = append(all, base64.StdEncoding.EncodeToString([]byte(value[skip:skip+whole])))
		}
	}
	return all
}

// Text strikes out what it has learnt, and what can be told by its form.
func (r *Redactor) Text(text string) string {
	if r.replacer == nil {
		// The longest first, or one that begins another would leave the rest of that.
		sorted := slices.SortedFunc(maps.Keys(r.spellings), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
		var pairs []string
		for _, spelling := range sorted {
			pairs = append(pairs, spelling, mark)
		}
		r.replacer = strings.NewReplacer(pairs...)
	}
	return Text(r.replacer.Replace(text))
}

// Fields is Text for all the text in a manifest, which it changes. An encoder may break a value over lines.
func (r *Redactor) Fields(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			value[key] = r.Fields(item)
		}
	case []any:
		for i, item := range value {
			value[i] = r.Fields(item)
		}
	case string:
		return r.Text(value)
	}
	return value
}
