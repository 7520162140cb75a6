package webhooks

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/hookproof/hookproof/pkg/report"
)

// RulesOf lists, in order, what packages of one operator must agree on. It leaves out names and selectors, which OLM changes.
func RulesOf(described []report.Webhook) (rules []string) {
	for _, webhook := range described {
		for _, rule := range webhook.Rules {
			rules = append(rules, fmt.Sprintf("%s %s: %s, failurePolicy %s", webhook.Type, webhook.Path, rule, cmp.Or(webhook.FailurePolicy, "none")))
		}
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

// OnlyIn describes the rules that are not among the others.
func OnlyIn(sorted, others []string) string {
	own := slices.DeleteFunc(slices.Clone(sorted), func(item string) bool {
		_, found := slices.BinarySearch(others, item)
		return found
	})
	switch len(own) {
	case 0:
		return "nothing"
	case 1:
		return strconv.Quote(own[0])
	}
	return fmt.Sprintf("%q and %d more", own[0], len(own)-1)
}
