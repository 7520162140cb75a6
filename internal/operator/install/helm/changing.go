package helm

import (
	"regexp"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
)

var (
	// seesRelease matches what lets a template tell an upgrade from a first install.
	seesRelease = regexp.MustCompile(`\blookup\s+["$.(]|\.Release\.(IsInstall|IsUpgrade|Revision)\b`)
	definition  = regexp.MustCompile(`\{\{-?\s*define\s+"([^"]+)"`)
	inclusion   = regexp.MustCompile(`\b(?:include|template)\s+"([^"]+)"`)
)

// changingTemplates marks the files, by their names within their own charts, that may render otherwise at an upgrade.
func changingTemplates(c *chart.Chart) map[string]bool {
	templates := templatesOf(c)
	// A definition is taken to reach to the next one.
	bodies := map[string]string{}
	for _, template := range templates {
		text := string(template.Data)
		parts := definition.Split(text, -1)
		for i, match := range definition.FindAllStringSubmatch(text, -1) {
			bodies[match[1]] += parts[i+1]
		}
	}
	changing := map[string]bool{}
	for _, template := range templates {
		if mayChange(string(template.Data), bodies, map[string]bool{}) {
			changing[template.Name] = true
		}
	}
	return changing
}

func mayChange(text string, bodies map[string]string, followed map[string]bool) bool {
	return seesRelease.MatchString(text) || slices.ContainsFunc(inclusion.FindAllStringSubmatch(text, -1), func(match []string) bool {
		name := match[1]
		if followed[name] {
			return false
		}
		followed[name] = true
		return mayChange(bodies[name], bodies, followed)
	})
}
