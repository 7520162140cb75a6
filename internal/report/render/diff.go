package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/pkg/report"
)

// maxListed bounds the fields that are printed of one list. JSON has them all.
const maxListed = 20

const tooSlow = "The answers came too slowly to send every variation. A higher `generate.requests` allows more time."

// Fact is one line about a difference.
type Fact struct{ Label, Text string }

// FactsOf gives the object and both answers.
func FactsOf(d report.Difference) []Fact {
	facts := []Fact{{"object", d.Object}}
	switch {
	case d.Operation == "DELETE":
		facts = []Fact{{"deleting", d.Object}}
	case d.Stored != "":
		facts = []Fact{{"stored", d.Stored}, {"update", d.Object}}
	}
	if len(d.Fields) == 0 {
		facts = append(facts, Fact{"before", d.Earlier}, Fact{"now", d.Present})
	}
	if d.Stuck != "" {
		facts = append(facts, Fact{"stuck", d.Stuck})
	}
	for _, field := range d.Fields[:min(len(d.Fields), maxListed)] {
		facts = append(facts, Fact{"before", field.Field + ": " + field.Earlier}, Fact{"now", field.Field + ": " + field.Present})
	}
	if len(d.Fields) > maxListed {
		facts = append(facts, Fact{"and", fmt.Sprint(len(d.Fields)-maxListed, " more fields")})
	}
	return facts
}

// listing is a list of kinds or fields, with what is to be said of them.
type listing struct {
	title string
	names []string
}

func listingsOf(diff *report.Diff) []listing {
	all := []listing{
		{"Only in the present release", diff.OnlyPresent},
		{"Only in the earlier release", diff.OnlyEarlier},
		{"Not compared, since neither release accepted one", diff.NotCompared},
	}
	for i, list := range all {
		if len(list.names) > maxListed {
			all[i].names = append(slices.Clip(list.names[:maxListed]), fmt.Sprintf("and %d more", len(list.names)-maxListed))
		}
	}
	return lists.Where(all, func(list listing) bool { return len(list.names) > 0 })
}

func diffBasis(diff *report.Diff) string {
	return fmt.Sprintf("%s in %d requests for %s", check.Count(len(diff.Differences), "difference", "differences"), diff.Requests, check.Count(len(diff.Kinds), "kind", "kinds"))
}

// DiffText is a comparison for a terminal.
func DiffText(diff *report.Diff) string {
	var text strings.Builder
	linef := func(format string, args ...any) { text.WriteString(Plain(fmt.Sprintf(format, args...)) + "\n") }
	verdict := "SAME"
	if diff.Incomplete != "" {
		verdict = "INCOMPLETE"
	} else if len(diff.Differences) > 0 {
		verdict = "AS EXPECTED"
	}
	for _, d := range diff.Differences {
		linef("%s: %s %s", d.Change, d.Kind, d.APIVersion)
		last := Fact{"meant by", d.MeantBy}
		if d.MeantBy == "" {
			last, verdict = Fact{"case", d.File}, "CHANGED"
		}
		for _, fact := range append(FactsOf(d), last) {
			linef("  %-10s%s", fact.Label+":", fact.Text)
		}
	}
	for _, list := range listingsOf(diff) {
		linef("%s:", list.title)
		for _, name := range list.names {
			linef("  - %s", name)
		}
	}
	if diff.OutOfTime {
		linef(tooSlow)
	}
	if diff.Incomplete != "" {
		linef("There may be more: %s.", diff.Incomplete)
	}
	linef("%s %s against %s: %s", verdict, diff.Scenario, diff.Against, diffBasis(diff))
	return text.String()
}

// DiffMarkdown is a comparison for release notes. It names no file.
func DiffMarkdown(diff *report.Diff) string {
	var text strings.Builder
	linef := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	linef("## Changes in admission since %s", Code(diff.Against))
	if len(diff.Differences) == 0 {
		linef("\nNone was found.")
	}
	var heading report.Change
	for _, d := range diff.Differences {
		if d.Change != heading {
			heading = d.Change
			linef("\n### %s\n", changeHeadings[heading])
		}
		linef("- %s", Code(d.Kind+" "+d.APIVersion))
		for _, fact := range FactsOf(d) {
			linef("  - %s: %s", fact.Label, Code(fact.Text))
		}
	}
	for _, list := range listingsOf(diff) {
		linef("\n### %s\n", list.title)
		for _, name := range list.names {
			linef("- %s", Code(name))
		}
	}
	if diff.OutOfTime {
		linef("\n" + tooSlow)
	}
	if diff.Incomplete != "" {
		linef("\nThere may be more: %s.", diff.Incomplete)
	}
	linef("\nhookproof sent both releases the same %d requests.", diff.Requests)
	return text.String()
}

var changeHeadings = map[report.Change]string{
	report.Stuck:              "Stored objects that can no longer be changed or deleted",
	report.NewlyDenied:        "Newly denied",
	report.MutatedDifferently: "Mutated differently",
	report.NewlyAccepted:      "Newly accepted",
}
