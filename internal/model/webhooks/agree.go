package webhooks

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hookproof/hookproof/pkg/report"
)

// Agreement is the check paths-agree. It compares each package's rules with those of the first.
type Agreement struct {
	first string
	rules []string
}

// Add says how a package's rules differ from those of the first package, or returns nothing.
func (a *Agreement) Add(name string, described []report.Webhook) (difference string) {
	rules := rulesOf(described)
	if a.first == "" {
		a.first, a.rules = name, rules
	}
	if slices.Equal(rules, a.rules) {
		return ""
	}
	return fmt.Sprintf("only %s has %s; only %s has %s", name, onlyIn(rules, a.rules), a.first, onlyIn(a.rules, rules))
}

// rulesOf lists, in order, what packages of one operator must agree on. It leaves out names and selectors, which OLM changes.
func rulesOf(described []report.Webhook) (rules []string) {
	for _, webhook := range described {
		for _, rule := range webhook.Rules {
			rules = append(rules, fmt.Sprintf("%s %s: %s, failurePolicy %s", webhook.Type, webhook.Path, rule, cmp.Or(webhook.FailurePolicy, "none")))
		}
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

// onlyIn describes the rules that are not among the others.
func onlyIn(rules, others []string) string {
	own := sets.List(sets.New(rules...).Delete(others...))
	switch len(own) {
	case 0:
		return "nothing"
	case 1:
		return strconv.Quote(own[0])
	}
	return fmt.Sprintf("%q and %d more", own[0], len(own)-1)
}
