package helm

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mitchellh/copystructure"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/strvals"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/operator/install"
)

// With returns a copy of a chart's path with further values, as for `helm --set`. It is only to be rendered.
func With(of install.Path, set ...string) install.Path {
	p := *of.(*path)
	from, edits := *p.current, &install.Edits{}
	from.given = copystructure.Must(copystructure.Copy(from.given)).(map[string]any)
	for _, assignment := range set {
		_ = strvals.ParseInto(assignment, from.given) // a name that leads nowhere sets nothing, and the render shows that
	}
	edits.UseValues(p.edits.Values())
	p.current, p.edits, p.shipped = &from, edits, nil
	return &p
}

// Value is one of a chart's, under its name for `helm --set`.
type Value struct {
	Name  string
	Value any
}

var valueReference = regexp.MustCompile(`\.Values\.(\w+(?:\.\w+)*)`)

// Values lists, by name, those of a chart's path and of its dependencies, with the scenario's over the defaults.
// One that only a template names is nil. Of tables, only the empty ones are listed.
func Values(of install.Path) []Value {
	from := of.(*path).current
	merged, _ := chartutil.CoalesceValues(from.chart, from.given) // the render reports values of the wrong shape
	byName, isTable := map[string]any{}, map[string]bool{}
	eachValue("", merged, func(name string, value any, _ bool) {
		if table, _ := value.(map[string]any); len(table) > 0 {
			isTable[name] = true
		} else {
			byName[name] = value
		}
	})
	for _, template := range from.chart.Templates {
		for _, match := range valueReference.FindAllStringSubmatch(string(template.Data), -1) {
			if _, isKnown := byName[match[1]]; !isKnown && !isTable[match[1]] {
				byName[match[1]] = nil
			}
		}
	}
	return lists.Map(slices.Sorted(maps.Keys(byName)), func(name string) Value { return Value{name, byName[name]} })
}

var identifier = regexp.MustCompile(`\w+`)

// ValuesNear is Values in another order: by how many lines lie between a word and their last key, in some template.
func ValuesNear(of install.Path, word string) []Value {
	const far = 1 << 20
	nearness := map[string]int{} // far less the distance, so that it is 0 for a key that is never near
	for _, template := range templatesOf(of.(*path).current.chart) {
		lines := strings.Split(string(template.Data), "\n")
		for range 2 {
			distance := far
			for _, line := range lines {
				distance++
				if strings.Contains(line, word) {
					distance = 0
				}
				for _, key := range identifier.FindAllString(line, -1) {
					nearness[key] = max(nearness[key], far-distance)
				}
			}
			slices.Reverse(lines)
		}
	}
	rank := func(value Value) int { return nearness[value.Name[strings.LastIndex(value.Name, ".")+1:]] }
	values := Values(of)
	slices.SortStableFunc(values, func(a, b Value) int { return cmp.Compare(rank(b), rank(a)) })
	return values
}

func templatesOf(c *chart.Chart) []*chart.File {
	return slices.Concat(c.Templates, lists.Gather(c.Dependencies(), templatesOf))
}

var (
	// Helm words the error of `fail` and of `required` in this way, with the outermost template.
	ownRefusal  = regexp.MustCompile(`execution error at \(([^:)]+)[^)]*\): (.{0,20})`)
	asksCluster = regexp.MustCompile(`\blookup\s+["$.(]|\.Capabilities\.APIVersions`)
)

// RefusesValues reports whether a chart did not render because its schema, or a template, turned the values down.
// It does not hold for a template that asks the cluster, which may be content with a real one.
func RefusesValues(of install.Path, failure error) bool {
	p, isChart := of.(*path)
	if !isChart {
		return false
	}
	failure = redact.Original(failure)
	match := ownRefusal.FindStringSubmatch(failure.Error())
	if match == nil {
		return strings.Contains(failure.Error(), "values don't meet")
	}
	return !slices.ContainsFunc(templatesOf(p.current.chart), func(template *chart.File) bool {
		isInvolved := strings.HasSuffix(match[1], "/"+template.Name) || strings.Contains(string(template.Data), match[2])
		return isInvolved && asksCluster.Match(template.Data)
	})
}
