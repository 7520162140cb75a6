package cases

import (
	"regexp"
	"strings"
)

var (
	// echo is how Kubernetes' field errors begin to repeat a value, which may be a whole object in JSON or in Go's syntax.
	echo        = regexp.MustCompile(`(Invalid|Unsupported|Duplicate) value: `)
	quoted      = regexp.MustCompile(`"(\\.|[^"\\])*"`)
	particulars = regexp.MustCompile(`0x[0-9a-f]+|-?\d+`)
)

// Cause is the same for outcomes that differ only in the values, addresses and numbers that they quote.
func (o Outcome) Cause() string {
	var cause strings.Builder
	rest := quoted.ReplaceAllString(o.Message, "")
	for found := echo.FindStringIndex(rest); found != nil; found = echo.FindStringIndex(rest) {
		cause.WriteString(rest[:found[1]])
		rest = afterValue(rest[found[1]:])
	}
	return string(o.Verdict) + " " + o.Webhook + " " + particulars.ReplaceAllString(cause.String()+rest, "")
}

// afterValue drops the value at the start of a text that has no quotes left.
func afterValue(text string) string {
	depth := 0
	for i, letter := range text {
		switch letter {
		case '[', '{', '(':
			depth++
		case ']', '}', ')':
			depth--
		}
		if depth < 0 || depth == 0 && (letter == ':' || letter == ',') {
			return text[i:]
		}
	}
	return ""
}
