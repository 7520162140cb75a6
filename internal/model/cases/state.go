package cases

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// failedLookup has the words of a handler that could not ask the cluster, or was told no.
	failedLookup = regexp.MustCompile(`(?i)` + strings.Join([]string{
		`internal (server )?error`,
		`(failed to|unable to|could ?n[o']t|can ?not|can't|error) (get|list|fetch|retriev|look(ing)? ?up|look for|reach|connect|contact)(e|ing|ting)?\b`,
		`is forbidden: User `, `no matches for kind`, `could not find the requested resource`,
		`dial (tcp|udp)`, `no such host`, `connection refused`, `deadline exceeded`, `context canceled`, `rate limiter`, `cache is not started`,
		`already (exists|in use|taken|claimed)`, `exceeded quota`,
	}, "|"))
	// missing takes the three words before and after those that say that something is not there.
	missing = regexp.MustCompile(`(?i)((?:[^\s:,;]+ ){0,3})(?:not (?:be )?found|does ?n[o']t exist|(?:failed to|unable to|could ?n[o']t|can ?not|can't) find)((?: [^\s:,;]+){0,3})`)
	// partOfObject names what is looked for in the object itself.
	partOfObject = regexp.MustCompile(`(?i)(^| )(label|annotation|field|container|volume|port|spec)s?( |$)| (in|among) \.?spec`)
)

// DependsOnCluster reports whether a denial comes from the cluster's state, and not from the object alone.
func (o Outcome) DependsOnCluster() bool {
	isElsewhere := func(around []string) bool { return !partOfObject.MatchString(around[1] + around[2]) }
	return o.Verdict == Denied && (slices.ContainsFunc(missing.FindAllStringSubmatch(o.Message, -1), isElsewhere) || failedLookup.MatchString(o.Message))
}
