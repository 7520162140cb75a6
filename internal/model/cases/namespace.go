package cases

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	// namespaceMarks finds the two words in one clause, in either order. The namespace of a path such as metadata.namespace does not count.
	namespaceMarks = regexp.MustCompile(`(?i)(?:^|[^.\w])namespace\b[^;\n]{0,100}?\b(annotat|label)|\b(annotat|label)[^;\n]{0,100}? (?:on|of|from) (?:the |its |this )?namespace\b`)
	// markKey finds a key with a prefix next to the word.
	markKey = regexp.MustCompile(`(?i)(?:annotation|label)s?:? ["']?([a-z0-9.-]+/[\w.-]*\w)(?:[^\w.*-]|\.?$)|([a-z0-9.-]+/[\w.-]*\w)["']? (?:annotation|label)`)
)

// NamespaceAdvice is for a denial that speaks of the namespace's annotations or labels. It is empty for any other outcome.
func (o Outcome) NamespaceAdvice() string {
	match := namespaceMarks.FindStringSubmatch(o.Message)
	if o.Verdict != Denied || match == nil {
		return ""
	}
	marks, fields := "annotations", "Annotations"
	if strings.EqualFold(match[1]+match[2], "label") {
		marks, fields = "labels", "Labels"
	}
	key := "KEY"
	if named := markKey.FindStringSubmatch(o.Message); named != nil {
		key = named[1] + named[2]
	}
	return fmt.Sprintf("Give the cases' namespace the %[1]s that the handler asks for, by adding `caseNamespace%[2]s: {%[3]s: \"VALUE\"}` to the scenario. "+
		"Those of the operator's own namespace go under `install.namespace%[2]s`.", marks, fields, key)
}
