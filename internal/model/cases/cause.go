package cases

import (
	"regexp"
	"strings"

	"github.com/hookproof/hookproof/internal/host/lists"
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

// clauseStart finds where a further complaint begins: a field error of Kubernetes, or a new line.
var clauseStart = regexp.MustCompile(`(?:, |; )[^\s,:]+: (?:Invalid value|Required value|Unsupported value|Duplicate value|Forbidden|Not found|Too (?:long|many|short))|\n`)

// refusalStart is what the API server puts before the schema's complaints.
var refusalStart = regexp.MustCompile(`^\S+ "[^"]*" is invalid: `)

// Clauses has a Cause for each complaint in the message, so that a rule is known beside any others.
func (o Outcome) Clauses() (clauses []string) {
	rest := refusalStart.ReplaceAllString(o.Message, "")
	for rest != "" {
		clause := Outcome{Verdict: o.Verdict, Message: rest}
		rest = ""
		if next := clauseStart.FindStringIndex(clause.Message[1:]); next != nil {
			clause.Message, rest = clause.Message[:next[0]+1], clause.Message[next[0]+1:]
		}
		clause.Message = strings.Trim(clause.Message, "[],;* \t\n")
		if clause.Message != "" {
			clauses = lists.With(clauses, clause.Cause())
		}
	}
	if len(clauses) == 0 {
		return []string{o.Cause()}
	}
	return clauses
}
