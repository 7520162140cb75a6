package render

import (
	"strings"
	"testing"

	"github.com/hookproof/hookproof/pkg/report"
)

func TestAnOperatorsWordsStayTextInADiff(t *testing.T) {
	diff := &report.Diff{Scenario: "s", Against: "v1", Differences: []report.Difference{{
		Change: report.NewlyDenied, Kind: "Widget", Object: "{}", Earlier: "accepted", Present: "`no`\n::error::\x1b[2J <img src=x> @all", File: "found/a.yaml",
	}}}
	text, markdown := DiffText(diff), DiffMarkdown(diff)
	if strings.Contains(text+markdown, "\n::error") || strings.Contains(text+markdown, "\x1b") || !strings.Contains(markdown, "now: `` `no`") {
		t.Errorf("got\n%s\n%s", text, markdown)
	}
	if !strings.Contains(text, "CHANGED s against v1: 1 difference") || strings.Contains(markdown, "found/a.yaml") {
		t.Errorf("got\n%s\n%s", text, markdown)
	}
}

func TestADiffSaysWhenItRanOutOfTime(t *testing.T) {
	for _, isOutOfTime := range []bool{false, true} {
		diff := &report.Diff{Scenario: "s", Against: "v1", OutOfTime: isOutOfTime}
		for _, text := range []string{DiffText(diff), DiffMarkdown(diff)} {
			if strings.Contains(text, "too slowly") != isOutOfTime {
				t.Errorf("with OutOfTime %t, got\n%s", isOutOfTime, text)
			}
		}
	}
}
