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
)

// shortest is the length of the shortest value that is struck out. Shorter ones, such as "true", are ordinary words.
const shortest = 6

// certainty says how sure it is that a value is secret.
type certainty int

const (
	// A possible secret, such as any environment value, stays if it is an ordinary setting or a public name.
	possible certainty = iota + 1
	// An ambiguous one is plain words under a key such as `secret`. It is certain, unless a Secret has that name.
	ambiguous
	// A certain secret, such as a password, is always struck from a message.
	certain
)

// Redactor is Text, and also strikes out the values that it has learnt. The zero value is ready to use.
type Redactor struct {
	values map[string]certainty
	// analysed are the texts whose parts are among the values.
	analysed map[string]certainty
	// public are the names of objects, images and APIs, with the words in them.
	public map[string]bool
	// secretNames are the names of Secrets.
	secretNames map[string]bool
	// These are nil when there is something new to take in.
	replacer, sparingWords *strings.Replacer
}

// Text strikes out what it has learnt, and what can be told by its form.
func (r *Redactor) Text(text string) string {
	if r.replacer == nil {
		r.replacer = r.newReplacer(struck, r.isHarmless)
	}
	return Text(r.replacer.Replace(text))
}

// words is a word, or a name that is made of words, such as widgets.k8s.io or v1beta1.
var words = regexp.MustCompile(`^([A-Za-z]+|k8s|v\d+((alpha|beta)\d+)?)([-./]([A-Za-z]+|k8s|v\d+((alpha|beta)\d+)?))*$`)

// Message is Text for our own sentences. A setting such as MODE=trusted does not strike a word from those, though a password does.
func (r *Redactor) Message(text string) string {
	if r.sparingWords == nil {
		r.sparingWords = r.newReplacer(struck, func(value string) bool {
			return r.isHarmless(value) || r.values[value] == possible && words.MatchString(value)
		})
	}
	return Text(r.sparingWords.Replace(text))
}

func (r *Redactor) isHarmless(value string) bool {
	if r.values[value] == ambiguous {
		return r.secretNames[value]
	}
	return r.values[value] == possible && (r.public[value] || isOrdinary(value))
}

// newReplacer replaces each spelling of each value, apart from the values that stay.
func (r *Redactor) newReplacer(with func(secret string) string, stays func(value string) bool) *strings.Replacer {
	all := map[string]bool{}
	for value := range r.values {
		if stays(value) {
			continue
		}
		for _, spelling := range spellings(value) {
			all[spelling] = true
		}
	}
	// The longest first, or one that begins another would leave the rest of that.
	sorted := slices.SortedFunc(maps.Keys(all), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, spelling := range sorted {
		pairs = append(pairs, spelling, with(spelling))
	}
	// A report passes here more than once.
	return strings.NewReplacer(append(pairs, mark, mark)...)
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
