package project

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/generate"
)

// keyForm is that of a label's or an annotation's key with a domain.
const keyForm = `[a-z0-9-]+(?:\.[a-z0-9-]+)+/[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?`

var (
	qualifiedKey = regexp.MustCompile(`^` + keyForm + `$`)
	settingKey   = regexp.MustCompile(`[\s"'=]` + keyForm + `([\s"',=]|$)`)
	keyPrefix    = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)+(/[\w.-]*)?$`)
	// joinedKey is PREFIX + "/name", or "{PREFIX}/name" and its like.
	joinedKey = regexp.MustCompile(`(\w+)\s*\+\s*["']([\w./-]+)["']|["'\x60][$#]?\{(?:\w+\.)?(\w+)\}([\w./-]+)["'\x60]`)
	// plainKey is labels["name"], annotations.get("name") and their like.
	plainKey   = regexp.MustCompile(`(?i)(label|annotation)s?\w*["')\]?]*(?:\[|\.(?:get|has|containsKey)\()["']([\w.-]+)["']`)
	aboutPlace = regexp.MustCompile(`(?i)image|registry|repo|ur[il]|host|server|endpoint|addr|dsn`)
	apiVersion = regexp.MustCompile(`/v\d+((alpha|beta)\d+)?$`)
)

// foundKey has the name of the constant that holds it, if one does.
type foundKey struct {
	generate.Key
	holder string
	// isBare is set for a constant with no domain, which the program may put before it.
	isBare bool
}

type join struct {
	foundKey
	prefix string
}

func (s *scanner) readKeys(l line) {
	found := foundKey{Key: generate.Key{In: mapNamedIn(l.code)}}
	if left, _, isAssigned := strings.Cut(l.code, "="); isAssigned && !compares.MatchString(l.code) {
		found.holder = holderIn(left)
	}
	if compares.MatchString(l.code) && !slices.ContainsFunc(l.names, s.namesSecret) {
		found.Values = l.operands()
	}
	for _, text := range l.strings {
		if found.holder != "" && keyPrefix.MatchString(text) {
			s.prefixes[found.holder] = text
			if s.usualPrefix == "" && mapNamedIn(found.holder) != "" && strings.Contains(strings.ToLower(found.holder), "prefix") {
				s.usualPrefix = strings.TrimSuffix(text, "/") + "/"
			}
		}
		// An image or an address can have the form of a key.
		if qualifiedKey.MatchString(text) && (found.In != "" || !aboutPlace.MatchString(l.text)) {
			found.Name = text
			s.keys = append(s.keys, found)
		}
	}
	for _, match := range joinedKey.FindAllStringSubmatch(l.text, -1) {
		found.Name = match[2] + match[4]
		s.joins = append(s.joins, join{found, match[1] + match[3]})
	}
	if mapNamedIn(l.text) == "" {
		return
	}
	for _, match := range plainKey.FindAllStringSubmatch(l.text, -1) {
		found.Name, found.In = match[2], mapNamedIn(match[1])
		s.keys = append(s.keys, found)
	}
	if holdsKey(found.holder) && len(l.strings) == 1 && declaration.MatchString(l.code) && generate.IsPlainWord(l.strings[0]) {
		found.Name, found.isBare = l.strings[0], true
		s.keys = append(s.keys, found)
	}
}

// holdsKey reports whether a constant's name is like injectAnnotation or TEAM_LABEL.
func holdsKey(name string) bool {
	parts := generate.NameParts(name)
	return (slices.Contains(parts, "label") || slices.Contains(parts, "annotation")) && !slices.Contains(parts, "value")
}

// wholeKeys lists the keys with the prefixes that they are joined to.
func (s *scanner) wholeKeys() (keys []foundKey) {
	for _, join := range s.joins {
		join.Name = s.prefixes[join.prefix] + join.Name
		if qualifiedKey.MatchString(join.Name) {
			keys = append(keys, join.foundKey)
		}
	}
	for _, key := range s.keys {
		keys = append(keys, key)
		if key.isBare && s.usualPrefix != "" && !s.secrets[key.Name] {
			key.Name = s.usualPrefix + key.Name
			keys = append(keys, key)
		}
	}
	return keys
}

var modifiers = strings.Fields("const var let val pub public private protected static final readonly export String string")

// holderIn returns the name that the left side of a declaration declares.
func holderIn(left string) string {
	return lists.First(identifier.FindAllString(left, -1), func(name string) bool { return !slices.Contains(modifiers, name) })
}

// mapNamedIn says whether a text speaks of labels or of annotations. It is empty for both, or neither.
func mapNamedIn(text string) string {
	text = strings.ToLower(text)
	isLabel, isAnnotation := strings.Contains(text, "label"), strings.Contains(text, "annotation")
	switch {
	case isLabel == isAnnotation:
		return ""
	case isLabel:
		return generate.Labels
	}
	return generate.Annotations
}

// readSettings takes from YAML only the keys that are given as a setting's value, as in --annotation=example.com/inject.
func (s *scanner) readSettings(text string) {
	for text := range strings.Lines(text) {
		if len(text) > maxLine || !strings.Contains(text, "/") || strings.Contains(text, "#") || len(s.keys) > maxFinds {
			continue
		}
		at := settingKey.FindStringIndex(text)
		if at == nil {
			continue
		}
		// A setting's name is one word, and a description has many.
		setting := strings.Trim(text[:at[0]], " -\"'")
		if in := mapNamedIn(setting); in != "" && !strings.Contains(setting, " ") {
			s.keys = append(s.keys, foundKey{Key: generate.Key{Name: strings.Trim(text[at[0]:at[1]], " \t\n\"',="), In: in}})
		}
	}
}
