package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/pkg/report"
)

// Reach says how many fields were reached, and what the entries did, those that did least first. It is empty for nil.
func Reach(reach *report.Reach) string {
	if reach == nil {
		return ""
	}
	const named = 4
	text := "reached " + FieldsReached(reach)
	entries := slices.SortedStableFunc(slices.Values(reach.Entries), func(a, b report.GeneratedEntry) int {
		return a.Changed + a.Denied - b.Changed - b.Denied
	})
	deeds := lists.Map(entries[:min(len(entries), named)], func(entry report.GeneratedEntry) string { return entry.Name + " " + deedsOf(entry) })
	if len(entries) > named {
		deeds = append(deeds, fmt.Sprintf("and %d more in the report", len(entries)-named))
	}
	return strings.TrimSuffix(text+"; "+strings.Join(deeds, ", "), "; ")
}

// FieldsReached counts all fields, and apart from them those that the operator's own types declare.
func FieldsReached(reach *report.Reach) string {
	text := fmt.Sprintf("%d of %d fields", reach.FieldsReached, reach.Fields)
	if reach.OwnFields > 0 && reach.OwnFields < reach.Fields {
		text += fmt.Sprintf(", and %d of its own %d", reach.OwnFieldsReached, reach.OwnFields)
	}
	return text
}

func deedsOf(entry report.GeneratedEntry) string {
	switch {
	case entry.Changed > 0 && entry.Denied > 0:
		return fmt.Sprintf("changed %d and denied %d", entry.Changed, entry.Denied)
	case entry.Changed > 0:
		return fmt.Sprintf("changed %d", entry.Changed)
	case entry.Denied > 0:
		return fmt.Sprintf("denied %d", entry.Denied)
	}
	return "was not seen to act"
}
