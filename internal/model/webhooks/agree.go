package webhooks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hookproof/hookproof/pkg/report"
)

// Agreement is the check paths-agree. It compares each package's rules and CRDs with those of the first.
type Agreement struct {
	first string
	rules []string
	// definitions has each CRD as the first package that ships it does.
	definitions map[string]shippedSchemas
}

type shippedSchemas struct {
	by       string
	versions map[string]any
}

// SchemaDifference says how a package's CRD differs from that of an earlier package.
type SchemaDifference struct{ CRD, Text string }

// AddSchemas compares the CRDs that an earlier package ships too. A package may leave its CRDs to another.
func (a *Agreement) AddSchemas(name string, schemas Schemas) (differences []SchemaDifference) {
	if a.definitions == nil {
		a.definitions = map[string]shippedSchemas{}
	}
	for _, crd := range slices.Sorted(maps.Keys(schemas)) {
		own := shippedSchemas{name, schemas[crd]}
		first, isShipped := a.definitions[crd]
		if !isShipped {
			a.definitions[crd] = own
		} else if text := own.differenceFrom(first); text != "" {
			differences = append(differences, SchemaDifference{crd, "the CRD " + crd + " " + text})
		}
	}
	return differences
}

func (s shippedSchemas) differenceFrom(first shippedSchemas) string {
	versions, firstVersions := slices.Sorted(maps.Keys(s.versions)), slices.Sorted(maps.Keys(first.versions))
	if !slices.Equal(versions, firstVersions) {
		return fmt.Sprintf("serves %v in %s and %v in %s", versions, s.by, firstVersions, first.by)
	}
	for _, version := range versions {
		path, differ := firstDifference(s.versions[version], first.versions[version])
		if !differ {
			continue
		}
		text := fmt.Sprintf("has another schema for %s in %s than in %s", version, s.by, first.by)
		if path != "" {
			text += ", first at " + path[1:]
		}
		return text
	}
	return ""
}

// Add says how a package's rules differ from those of the first package, or returns nothing.
func (a *Agreement) Add(name string, described []report.Webhook) (difference string) {
	rules := rulesOf(described)
	if a.first == "" {
		a.first, a.rules = name, rules
	}
	switch {
	case slices.Equal(rules, a.rules):
		return ""
	case len(rules) == 0:
		return fmt.Sprintf("%s has no webhook, though %s has some", name, a.first)
	case len(a.rules) == 0:
		return fmt.Sprintf("%s has no webhook, though %s has some", a.first, name)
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
