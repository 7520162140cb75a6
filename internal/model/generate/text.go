package generate

import (
	"cmp"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/hookproof/hookproof/internal/host/lists"
)

// sample is the text of most fields, so that one which refers to another by name finds it.
const sample = "sample"

// Hosts and addresses are of the ranges that lead nowhere, since a handler may follow them.
var formats = map[string]string{
	"date-time": "2030-01-02T03:04:05Z", "datetime": "2030-01-02T03:04:05Z", "date": "2030-01-02", "duration": "1m",
	"uri": "https://hookproof.invalid", "hostname": "hookproof.invalid", "email": "sample@hookproof.invalid",
	"ipv4": "192.0.2.1", "ipv6": "2001:db8::1", "cidr": "192.0.2.0/24", "mac": "02:00:00:00:00:01",
	"uuid": "3b241101-e2bb-4255-8caf-4136c566a962", "byte": "c2FtcGxl",
}

// suggestion is a text for whatever a pattern matches.
type suggestion struct {
	pattern *regexp.Regexp
	text    string
}

func suggested(table []suggestion, subject string) (texts []string) {
	for _, row := range table {
		if row.pattern.MatchString(subject) {
			texts = append(texts, row.text)
		}
	}
	return texts
}

// hints go by the end of a field's name, for the many formats that schemas do not declare.
var hints = []suggestion{
	{regexp.MustCompile(`(?i)image(name)?$`), "hookproof.invalid/sample:1"},
	{regexp.MustCompile(`(?i)(url|uri|endpoint|proxy)s?$`), "https://hookproof.invalid"},
	{regexp.MustCompile(`(?i)(host|hostname|domain|server)s?$`), "hookproof.invalid"},
	{regexp.MustCompile(`(?i)(cidr|subnet|range)s?$`), "192.0.2.0/24"},
	{regexp.MustCompile(`(^ip|IP|(?i:address|addresse))s?$`), "192.0.2.1"},
	{regexp.MustCompile(`(?i)(timeout|interval|duration|period|delay|ttl|time|after|before)$`), "1h"},
	{regexp.MustCompile(`(?i)(size|memory|storage|capacity|limit)$`), "1Gi"},
	{regexp.MustCompile(`(?i)(schedule|cron)$`), "0 0 1 1 *"},
	{regexp.MustCompile(`(?i)^(mount)?path$|dir(ectory)?$`), "/sample"},
	{regexp.MustCompile(`(?i)timezone$`), "Etc/UTC"},
	{regexp.MustCompile(`^apiVersion$`), "v1"},
	{regexp.MustCompile(`(?i)version$`), "1.0.0"},
	{regexp.MustCompile(`(?i)(port|cpu|count)$`), "1"},
	{regexp.MustCompile(`^operator$`), "Exists"},
}

// forms pair a kind of text with one of that kind which users write too, and which code that takes it apart tends to forget.
var forms = []suggestion{
	{regexp.MustCompile(`^[\d*][\d*/,-]*( [\w*/,?-]+){4}$`), "@hourly"},
	{regexp.MustCompile(`^\d+\.\d+$`), "1.10"},
}

func (s *Schema) otherForms(value any) []string {
	text, _ := value.(string)
	return lists.Where(suggested(forms, text), func(other string) bool { return len(s.Enum) == 0 && other != text && s.allowsText(other) })
}

// texts lists strings that the schema allows, the likeliest to be accepted first. There is always one.
func (s *Schema) texts(name string, preferred ...string) []string {
	var candidates []string
	if text, known := formats[s.Format]; known {
		candidates = append(candidates, text)
	}
	candidates = slices.Concat(candidates, preferred, suggested(hints, name), []string{sample})
	for _, hint := range hints {
		candidates = append(candidates, hint.text)
	}
	if pattern, err := syntax.Parse(s.Pattern, syntax.Perl); err == nil && s.Pattern != "" {
		for _, repeats := range []int{0, 1, min(s.MinLength, maxLength)} {
			candidates = append(candidates, matching(pattern, repeats))
		}
	}
	candidates = append(candidates, strings.Repeat("a", min(max(s.MinLength, 1), maxLength)))

	allowed := lists.With([]string{}, lists.Where(candidates, func(text string) bool { return text != "" && s.allowsText(text) })...)
	if len(allowed) == 0 {
		return []string{sample} // the API server will say what is wrong with it
	}
	return allowed
}

// maxLength bounds a text that must be long.
const maxLength = 10_000

// allowsText tests length and pattern. It saves requests, and has no say in what is valid.
func (s *Schema) allowsText(text string) bool {
	length := utf8.RuneCountInString(text)
	if length < s.MinLength || s.MaxLength != nil && length > *s.MaxLength {
		return false
	}
	if s.Pattern == "" {
		return true
	}
	pattern := compiled(s.Pattern)
	return pattern == nil || pattern.MatchString(text)
}

// patterns has those of the schemas, since compiling one costs more than all else that makes an object.
var patterns sync.Map

// compiled returns nil for a pattern that Go cannot read.
func compiled(text string) *regexp.Regexp {
	known, found := patterns.Load(text)
	if !found {
		known, _ = regexp.Compile(text)
		patterns.Store(text, known)
	}
	return known.(*regexp.Regexp)
}

// matching returns a text that a pattern matches. Each part that may repeat does so some times more than it must.
func matching(pattern *syntax.Regexp, repeats int) string {
	times := 1
	switch pattern.Op {
	case syntax.OpLiteral:
		return string(pattern.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		return memberOf(pattern.Rune)
	case syntax.OpAlternate:
		return cmp.Or(lists.Map(pattern.Sub, func(alternative *syntax.Regexp) string { return matching(alternative, repeats) })...)
	case syntax.OpStar:
		times = repeats
	case syntax.OpPlus:
		times = max(repeats, 1)
	case syntax.OpQuest:
		times = min(repeats, 1)
	case syntax.OpRepeat:
		times = max(pattern.Min, repeats)
		if pattern.Max >= 0 {
			times = min(times, pattern.Max)
		}
	}
	var once strings.Builder
	for _, part := range pattern.Sub {
		once.WriteString(matching(part, repeats))
	}
	return strings.Repeat(once.String(), min(times, maxLength/max(once.Len(), 1)))
}

// memberOf picks a plain character from pairs of first and last.
func memberOf(ranges []rune) string {
	for _, wanted := range "a1A" {
		for pair := range slices.Chunk(ranges, 2) {
			if pair[0] <= wanted && wanted <= pair[1] {
				return string(wanted)
			}
		}
	}
	if len(ranges) == 0 {
		return ""
	}
	return string(ranges[0])
}
