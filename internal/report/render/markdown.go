package render

import (
	"fmt"
	"strings"
)

// Code is a span of Markdown on one line, inside which nothing is markup, a link or a mention.
func Code(text string) string {
	text = strings.TrimSpace(Plain(fmt.Sprintf("%.2000s", text)))
	if text == "" {
		return ""
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
