// Command checkdocs prints docs/checks.md.
package main

import (
	"fmt"
	"strings"

	"github.com/hookproof/hookproof/internal/judge/checks"
)

func main() {
	fmt.Print(`<!-- Written by "make generate" from internal/judge/checks. Do not edit. -->
# Checks

A **required** check fails the run. A **recommended** one warns, or fails under ` + "`strict`" + `. The profile full includes core.
A check whose premise has failed is not run, and names that check. [What each owner promises](owners.md) says where checks skip.

| check | level | profile |
|---|---|---|
`)
	for _, check := range checks.Explained() {
		fmt.Printf("| [%s](#%s) | %s | %s |\n", check.ID, check.ID, check.Level, checks.ProfileOf(check))
	}
	for _, check := range checks.Explained() {
		fmt.Printf("\n## %s\n\n", check.ID)
		for _, section := range check.Explain() {
			fmt.Printf("- **%s:** %s\n", section.Title, strings.ReplaceAll(section.Text, "<", `\<`))
		}
		if check.Cure != "" {
			fmt.Printf("\nWith controller-runtime, paste this:\n\n```go\n%s```\n", check.Cure)
		}
	}
}
