package project

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hookproof/hookproof/internal/model/generate"
)

const (
	// maxLine is longer than a person writes, and maxFinds bounds each sort of find.
	maxLine  = 400
	maxFinds = 50_000
)

var (
	stringLiteral = regexp.MustCompile(`"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|\x60([^\x60]*)\x60`)
	identifier    = regexp.MustCompile(`[A-Za-z_]\w*`)
	skippedLine   = regexp.MustCompile(`^(//|#|/?\*|--|import\b|from \S+ import|package )|\brequire\(|json:"|^(\w+ |[_.] )?"[\w.-]+/[\w./-]+"$`)
	// The forms of lines, once their strings are emptied.
	compares    = regexp.MustCompile(`[=!]=|(?i:contains|equal|includes|\.has\(|\.eq\(| in )`)
	declaration = regexp.MustCompile(`^[\w\s:.&<>\[\]']*?=\s*(\[\]\w+|[\w.:!]+)?[\s{\[(]*(""[\s,]*)*[})\];]*$`)
	caseLine    = regexp.MustCompile(`^(case|when) ""|^""( *\| *"")* *(=>|->)`)
	switchLine  = regexp.MustCompile(`^(switch|match|when|case)\b[^"']*[{:]$`)
	itemLine    = regexp.MustCompile(`^(""[\s,]*)+[})\];]*$`)
	bound       = regexp.MustCompile(`(\w+)["'\])]*\s*[<>]=?\s*(\d{1,6})\b`)
	namedBound  = regexp.MustCompile(`\b(?:[mM]ax|MAX_|[mM]in|MIN_)([A-Z]\w*)[\w :]*=\s*(\d{1,6})\b`)
)

// scanner finds words line by line, by the forms that most languages share. A constant is filed
// under the names on its line.
type scanner struct {
	project *Project
	keys    []foundKey
	// compared are the constants that something is compared with, which come before those that are only declared.
	compared, declared []constant
	// joins wait for prefixes, which any file may declare.
	joins    []join
	prefixes map[string]string
	// usualPrefix is the first that is declared for labels or annotations.
	usualPrefix string
	// secrets are the texts that stood beside a credential's name, and isSecretName remembers which names those are.
	secrets, isSecretName map[string]bool
	words                 *generate.Words
}

type constant struct{ name, text string }

// line is one line of source, taken apart.
type line struct {
	text string
	// code is the text with its strings emptied.
	code           string
	strings, names []string
}

func newScanner(p *Project) *scanner {
	return &scanner{project: p, prefixes: map[string]string{}, secrets: map[string]bool{}, isSecretName: map[string]bool{}, words: &generate.Words{}}
}

func parseLine(text string) line {
	l := line{text: text}
	l.code = stringLiteral.ReplaceAllStringFunc(text, func(literal string) string {
		l.strings = append(l.strings, literal[1:len(literal)-1])
		return `""`
	})
	l.code, _, _ = strings.Cut(l.code, " //")
	l.code, _, _ = strings.Cut(l.code, " #")
	l.code = strings.TrimSpace(l.code)
	l.strings = l.strings[:min(len(l.strings), strings.Count(l.code, `""`))] // the others were in a comment
	l.names = identifier.FindAllString(l.code, -1)
	return l
}

func (s *scanner) readSource(text string) {
	// The cases of a switch and the items of a list are about the line that began it.
	var switchHead, listHead string
	for text := range strings.Lines(text) {
		text = strings.TrimSpace(text)
		if len(text) > maxLine || text == "" || len(s.keys)+len(s.compared)+len(s.declared)+len(s.joins) > maxFinds {
			continue
		}
		if strings.ContainsAny(text[:1], "smwc") && switchLine.MatchString(text) {
			switchHead = text
		}
		if !strings.ContainsAny(text[:1], `"'`) {
			listHead = text
		}
		if !strings.ContainsAny(text, "\"'`<>=") || skippedLine.MatchString(text) {
			continue
		}
		s.readBounds(text)
		if !strings.ContainsAny(text, "\"'`") {
			continue
		}
		l := parseLine(text)
		s.readKeys(l)
		switch {
		case caseLine.MatchString(l.code):
			head := parseLine(switchHead)
			s.compared = append(s.compared, s.constants(slices.Concat(head.names, head.strings), l.strings)...)
		case compares.MatchString(l.code):
			// A field's name is often a string too, as in spec["mode"].
			s.compared = append(s.compared, s.constants(slices.Concat(l.names, l.subscripts()), l.operands())...)
		case declaration.MatchString(l.code):
			s.declared = append(s.declared, s.constants(withParts(l.names), l.strings)...)
		case itemLine.MatchString(l.code) && declaration.MatchString(parseLine(listHead).code):
			s.declared = append(s.declared, s.constants(withParts(parseLine(listHead).names), l.strings)...)
		}
	}
}

// subscripts lists the strings that something is looked up by.
func (l line) subscripts() []string {
	return slices.DeleteFunc(slices.Clone(l.strings), func(text string) bool { return !l.isSubscript(text) })
}

// operands lists the other strings.
func (l line) operands() []string { return slices.DeleteFunc(slices.Clone(l.strings), l.isSubscript) }

func (l line) isSubscript(text string) bool {
	at := strings.Index(l.text, text+`"`)
	if at < 0 {
		at = strings.Index(l.text, text+`'`)
	}
	before := strings.ToLower(l.text[:max(at-1, 0)])
	isIndex := strings.HasSuffix(before, "[") && !strings.HasSuffix(before, " [") && !strings.HasSuffix(before, "([")
	return isIndex || strings.HasSuffix(before, "get(") || strings.HasSuffix(before, "getenv(")
}

// withParts adds the words of each name, so that ModeFast is also filed under "mode".
func withParts(names []string) []string {
	all := slices.Clone(names)
	for _, name := range names {
		if parts := generate.NameParts(name); len(parts) > 1 {
			all = append(all, parts...)
		}
	}
	return all
}

// constants files each text under each name, unless one of those is a credential's.
func (s *scanner) constants(names, texts []string) (constants []constant) {
	isSecret := slices.ContainsFunc(names, s.namesSecret)
	for _, text := range texts {
		if isSecret && !harmless.MatchString(text) {
			s.secrets[text] = true
			continue
		}
		for _, name := range names {
			if generate.IsPlainWord(text) && !keywords[name] {
				constants = append(constants, constant{name, text})
			}
		}
	}
	return constants
}

var keywords = map[string]bool{"if": true, "else": true, "const": true, "var": true, "let": true, "string": true, "strings": true, "return": true, "switch": true}

func (s *scanner) namesSecret(name string) bool {
	isSecret, known := s.isSecretName[name]
	if !known {
		isSecret = isNamedAsCredential(name, "some text")
		s.isSecretName[name] = isSecret
	}
	return isSecret
}

func (s *scanner) readBounds(text string) {
	if !strings.ContainsAny(text, "0123456789") {
		return
	}
	for _, match := range slices.Concat(bound.FindAllStringSubmatch(text, -1), namedBound.FindAllStringSubmatch(text, -1)) {
		number, _ := strconv.ParseInt(match[2], 10, 64) // it has six digits at most
		s.words.AddBound(match[1], number)
	}
}

// finish leaves out each text that was a credential anywhere, or has the form of one.
func (s *scanner) finish() *generate.Words {
	judged := map[string]bool{}
	isSecret := func(text string) bool {
		if _, known := judged[text]; !known {
			judged[text] = s.secrets[text] || s.project.IsCredential("", text)
		}
		return judged[text]
	}
	for _, c := range slices.Concat(s.compared, s.declared) {
		if !isSecret(c.text) {
			s.words.AddConstant(c.name, c.text)
		}
	}
	comparedWith := map[string][]string{}
	for _, c := range s.compared {
		comparedWith[c.name] = append(comparedWith[c.name], c.text)
	}
	for _, key := range s.wholeKeys() {
		domain, name, isQualified := strings.Cut(key.Name, "/")
		if isQualified && (apiVersion.MatchString(key.Name) || s.project.IsCredential("", name)) || !isQualified && isSecret(domain) {
			continue
		}
		key.Values = slices.DeleteFunc(slices.Concat(key.Values, comparedWith[key.holder]), isSecret)
		s.words.AddKey(key.Key)
	}
	return s.words
}
