package compare

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/host/lists"
)

// Own recognises what a release says of itself, which differs between any two.
type Own struct{ words, images *regexp.Regexp }

// shortestWord keeps a tag such as 1 from matching everywhere.
const shortestWord = 3

// NewOwn takes a release's versions and the names and addresses of its install, and the repositories of its images.
func NewOwn(words, repositories []string) Own {
	words = lists.Where(words, func(word string) bool { return len(word) >= shortestWord })
	var own Own
	if len(words) > 0 {
		own.words = wholeWords(words)
	}
	if len(repositories) > 0 {
		names := lists.Map(repositories, func(repository string) string { return regexp.QuoteMeta(path.Base(repository)) })
		// The name is a whole part of a path, and not the host of a URL, whose port looks like a tag.
		own.images = regexp.MustCompile(`(^|[^\w./-]|[^/]/)(` + strings.Join(names, "|") + `)(:\w[\w.-]*)?(@sha256:\w+)?`)
	}
	return own
}

var (
	anyVersion = regexp.MustCompile(`\bv?\d+\.\d+\.\d+([-+][\w.-]+)?`)
	wordAtEdge = regexp.MustCompile(`^\w$`)
)

// wholeWords matches the longest of some words.
func wholeWords(words []string) *regexp.Regexp {
	slices.SortFunc(words, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return regexp.MustCompile(strings.Join(lists.Map(slices.Compact(words), wordPattern), "|"))
}

// wordPattern matches a whole word, and a version with or without its v.
func wordPattern(word string) string {
	pattern := regexp.QuoteMeta(strings.ToValidUTF8(word, ""))
	if anyVersion.FindString(word) == word {
		pattern = "v?" + regexp.QuoteMeta(strings.TrimPrefix(word, "v"))
	}
	if wordAtEdge.MatchString(word[:1]) {
		pattern = `\b` + pattern
	}
	if wordAtEdge.MatchString(word[len(word)-1:]) {
		pattern += `\b`
	}
	return pattern
}

const ownMark = "\x00"

func (o Own) struck(text string) string {
	if o.images != nil {
		text = o.images.ReplaceAllString(text, "$1$2")
	}
	if o.words != nil {
		text = o.words.ReplaceAllLiteralString(text, ownMark)
	}
	return text
}

// sameButOwn reports whether two texts differ only in what each release says of itself. Where one has its own
// version, any version counts in the other, since a build from source may call itself anything.
func (p pair) sameButOwn(was, now string) bool {
	was, now = p.earlier.own.struck(was), p.present.own.struck(now)
	if strings.Count(was, ownMark) != strings.Count(now, ownMark) {
		was, now = anyVersion.ReplaceAllLiteralString(was, ownMark), anyVersion.ReplaceAllLiteralString(now, ownMark)
	}
	return was == now
}
