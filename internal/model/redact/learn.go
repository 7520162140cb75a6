package redact

import (
	"encoding/base64"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
)

// deepest bounds the search for a value within a value, such as a login in base64 in JSON.
const deepest = 4

var (
	certificate = regexp.MustCompile(`(?s)-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----`)
	// These keys of a Secret say where a password is used, and are none themselves.
	besidePassword = regexp.MustCompile(`(?i)(user|user[-_]?name|host|hostname|port|database|db[-_]?name|namespace|region|bucket|type|provider)$`)
)

// Learn takes in each value as a secret: whole, line by line, and in its parts. Certificates are no secret.
func (r *Redactor) Learn(values ...[]byte) {
	for _, value := range values {
		r.analyse(string(value), certain, 0)
	}
}

// LearnSettings takes in all the text of a chart's values or the like, whatever its names.
func (r *Redactor) LearnSettings(values any) {
	r.Learn(SecretsIn(values)...)
	eachValue("", values, func(_, value string) { r.analyse(value, possible, 0) })
}

// LearnFrom takes in a Secret's values, all environment values, and what looks secret in any containers.
// It also notes the objects' names, which are no secret.
func (r *Redactor) LearnFrom(manifests ...*unstructured.Unstructured) {
	for _, object := range manifests {
		if object.GetKind() == "Secret" {
			r.LearnNames(object.GetNamespace())
			r.learnSecretName(object.GetName())
			r.learnSecret(object)
			continue
		}
		r.learnNamesIn(object)
		for _, container := range objects.Containers(object) {
			r.Learn(SecretsIn(map[string]any(container))...)
		}
		EachVariable(object.Object, r.learnVariable)
	}
}

// EachVariable visits each environment variable and each header of a probe that has a literal value.
// It looks at any depth, and so in every kind of container, in a ClusterServiceVersion and in a Subscription.
func EachVariable(value any, visit func(variable map[string]any)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			EachVariable(item, visit)
		}
	case map[string]any:
		for key, item := range value {
			list, isList := item.([]any)
			if !isList || key != "env" && key != "httpHeaders" {
				EachVariable(item, visit)
				continue
			}
			for _, entry := range list {
				if variable, _ := entry.(map[string]any); variable["value"] != nil {
					visit(variable)
				}
			}
		}
	}
}

func (r *Redactor) learnVariable(variable map[string]any) {
	name, _ := variable["name"].(string)
	value, _ := variable["value"].(string)
	r.analyse(value, certaintyOf(name, value), 0)
	// A password that is too short to be struck alone can be told where a program prints its environment.
	if value != "" && len(value) < shortest && isCredential(name, value) && !isOrdinary(value) {
		r.add(name+"="+value, certain)
	}
}

func (r *Redactor) learnSecret(secret *unstructured.Unstructured) {
	// A release's record is large, and stands nowhere else.
	if secret.Object["type"] == "helm.sh/release.v1" {
		return
	}
	learn := func(key, value string) {
		if besidePassword.MatchString(key) {
			r.analyse(value, possible, 0)
		} else {
			r.analyse(value, certain, 0)
		}
	}
	eachValue("", secret.Object["stringData"], learn)
	eachValue("", secret.Object["data"], func(key, value string) {
		decoded, err := base64.StdEncoding.DecodeString(value)
		if err != nil {
			decoded = []byte(value) // its author forgot to encode it
		}
		learn(key, string(decoded))
	})
}

// analyse takes in a text, its lines and its parts.
func (r *Redactor) analyse(text string, sure certainty, depth int) {
	if len(text) < shortest || r.analysed[text] >= sure {
		return
	}
	if depth == deepest {
		r.add(text, sure)
		return
	}
	if r.analysed == nil {
		r.analysed = map[string]certainty{}
	}
	r.analysed[text] = sure
	text = certificate.ReplaceAllString(text, "")
	if strings.TrimSpace(text) == "" {
		return
	}
	r.add(text, sure)
	r.add(strings.TrimSpace(text), sure)
	for line := range strings.Lines(text) {
		// Without its first line, another key would no longer be told by its form.
		line = strings.TrimSpace(line)
		if !strings.HasPrefix(line, "-----") {
			r.add(line, sure)
		}
	}
	for _, credential := range credentialsIn(text) {
		r.add(credential, certain)
	}
	eachPart(text, func(name, value string) { r.analyse(value, certaintyOf(name, value), depth+1) })
}

func certaintyOf(name, value string) certainty {
	switch {
	case !isCredential(name, value):
		return possible
	case strings.EqualFold(name, "secret") && plainWords.MatchString(value):
		return ambiguous
	}
	return certain
}

func (r *Redactor) add(value string, sure certainty) {
	if len(value) < shortest || r.values[value] >= sure {
		return
	}
	if r.values == nil {
		r.values = map[string]certainty{}
	}
	r.values[value] = sure
	r.replacer, r.sparingWords = nil, nil
}
