package compare

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/generate"
)

// rules tells which complaints come from the same rule. A message may repeat a value with no quotes, and
// a value may be an ordinary word of a message. So two are the same if they are without the values of both objects.
type rules struct {
	first []complaint
	// byClause has the first clause of the same rule, for each that has been seen.
	byClause map[string]string
}

type complaint struct {
	clause string
	// values are those of the object that stand in the clause.
	values []string
}

// digits are gone from a clause.
var digits = regexp.MustCompile(`-?\d+`)

// behind names the rule behind each complaint of a rejection.
func (r *rules) behind(sent *probe, rejection answer) (names []string) {
	if r.byClause == nil {
		r.byClause = map[string]string{}
	}
	for _, clause := range rejection.Clauses() {
		if r.byClause[clause] == "" {
			r.byClause[clause] = r.find(complaint{clause, valuesIn(clause, sent.Object.Object)})
		}
		names = lists.With(names, r.byClause[clause])
	}
	return names
}

func (r *rules) find(next complaint) string {
	if index := slices.IndexFunc(r.first, next.isLike); index >= 0 {
		return r.first[index].clause
	}
	if len(r.first) < 2*maxSigns {
		r.first = append(r.first, next)
	}
	return next.clause
}

func (c complaint) isLike(other complaint) bool {
	values := slices.Concat(c.values, other.values)
	if len(values) == 0 {
		return false
	}
	pattern := wholeWords(values)
	rest := func(clause string) []string { return strings.Fields(pattern.ReplaceAllLiteralString(clause, "")) }
	return slices.Equal(rest(c.clause), rest(other.clause))
}

func valuesIn(clause string, object map[string]any) (values []string) {
	generate.Path{}.Walk(object, func(_ generate.Path, value any) bool {
		text, _ := value.(string)
		if text = digits.ReplaceAllString(text, ""); text != "" && strings.Contains(clause, text) {
			values = lists.With(values, text)
		}
		return true
	})
	return values
}
