package redact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/lists"
)

var scheme = regexp.MustCompile(`^[a-z][a-z0-9+]*://`)

// Manifests returns copies in which each text has passed Text. What says what an object is stays: its
// apiVersion, its kind and the names of its fields.
func (r *Redactor) Manifests(manifests []*unstructured.Unstructured) (copies []*unstructured.Unstructured) {
	inKeys := r.newReplacer(struck, r.mayBeInKey)
	for _, object := range manifests {
		clean := rewriteObject(object.Object, inKeys.Replace, func(_, text string) string { return r.Text(text) })
		copies = append(copies, &unstructured.Unstructured{Object: clean})
	}
	return copies
}

// mayBeInKey reports whether a value is more likely a word of the API than a copy of the secret.
func (r *Redactor) mayBeInKey(value string) bool {
	return r.isHarmless(value) || r.public[value] || plainWords.MatchString(value)
}

// StandIns replaces the secrets in an object that is to be sent again. A mark in their place would
// make it invalid, so each gets a stand-in of the same length and form.
type StandIns struct {
	redactor                        *Redactor
	inKeys, inValues, inCredentials *strings.Replacer
}

// StandIns goes by what has been learnt so far.
func (r *Redactor) StandIns() StandIns {
	// A user named mariadb does not make a secret of the engine of that name.
	isWord := func(value string) bool {
		return r.isHarmless(value) || plainWords.MatchString(value) && (r.values[value] == possible || r.public[value])
	}
	return StandIns{
		redactor: r, inKeys: r.newReplacer(standIn, r.mayBeInKey),
		inValues: r.newReplacer(standIn, isWord), inCredentials: r.newReplacer(standIn, r.isHarmless),
	}
}

// Object returns a copy with the stand-ins.
func (s StandIns) Object(object map[string]any) map[string]any {
	return rewriteObject(object, s.Key, func(key, text string) string {
		switch {
		case isCredential(key, text):
			text = s.inCredentials.Replace(text)
		case s.redactor.public[text]:
			return text // one of a schema's choices, or the name of an object
		default:
			text = s.inValues.Replace(text)
		}
		return replaceForms(text, standIn)
	})
}

// Key is for the name of a field, a path of such names, or a label.
func (s StandIns) Key(text string) string { return s.inKeys.Replace(text) }

// Excerpt returns the longest part of a message that has no secret. The message still contains it,
// whether it quotes the secret or its stand-in.
func (s StandIns) Excerpt(message string) string {
	clean := s.redactor.Message(message)
	if clean == message {
		return message
	}
	parts := lists.Map(strings.Split(clean, mark), strings.TrimSpace)
	return cmp.Or(slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) }), standIn(message))
}

// standIn keeps a URL's scheme and the separators, so that a name, an address or base64 stays valid.
func standIn(secret string) string {
	start := scheme.FindString(secret)
	return start + strings.Map(func(c rune) rune {
		switch {
		case unicode.IsDigit(c):
			return '0'
		case unicode.IsUpper(c):
			return 'X'
		case strings.ContainsRune("-_.:/@= \n", c):
			return c
		}
		return 'x'
	}, secret[len(start):])
}

func rewriteObject(object map[string]any, ofKey func(string) string, ofText func(key, text string) string) map[string]any {
	var rewrite func(key string, value any) any
	rewrite = func(key string, value any) any {
		switch value := value.(type) {
		case map[string]any:
			table := make(map[string]any, len(value))
			for key, item := range value {
				name := key
				if variable, isNamed := value["name"].(string); isNamed && key == "value" {
					name = variable
				}
				table[ofKey(key)] = rewrite(name, item)
			}
			return table
		case []any:
			list := make([]any, len(value))
			for i, item := range value {
				list[i] = rewrite(key, item)
			}
			return list
		case string:
			return ofText(key, value)
		}
		return value
	}
	rewritten := rewrite("", object).(map[string]any)
	for _, key := range []string{"apiVersion", "kind"} {
		if value, isSet := object[key]; isSet {
			rewritten[key] = value
		}
	}
	return rewritten
}
