package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/hookproof/hookproof/pkg/report"
)

// The plot's measures, in the units of its viewBox.
const (
	labelWidth = 270
	plotWidth  = 560
	laneHeight = 26
	maxLanes   = 24
)

// plot is a timeline with a lane for the requests, and one for each Secret, bundle and pod.
type plot struct {
	*report.Timeline
	Check  string
	Lanes  []*lane
	Ticks  []tick
	Height int
}

type lane struct {
	Label string
	Y     int
	Spans []span
}

// span is a time in which a lane's subject stayed the same. Its number is how often that had changed by then.
type span struct {
	X, Width     float64
	Class, Label string
	Title        string
}

type tick struct {
	X     float64
	Label string
}

// plotOf returns nil for a check with no timeline.
func plotOf(check report.Check) *plot {
	timeline := check.Timeline
	if timeline == nil {
		return nil
	}
	end := max(float64(timeline.Requests)/10, 1) // ten are sent each second
	for _, event := range timeline.Events {
		end = max(end, event.Seconds*1.05)
	}
	x := func(seconds float64) float64 { return math.Round(labelWidth + plotWidth*max(seconds, 0)/end) }
	requests := &lane{Label: "requests"}
	p, lanes := &plot{Timeline: timeline, Check: check.ID, Lanes: []*lane{requests}}, map[string]*lane{}
	for _, event := range slices.Concat([]report.Event{{Kind: "request"}}, timeline.Events) {
		next := span{X: x(event.Seconds), Width: x(end) - x(event.Seconds), Class: "ok", Label: "answered", Title: fmt.Sprintf("%.1f s: %s", event.Seconds, cmp.Or(event.Detail, "answered"))}
		own := requests
		if event.Kind != "request" {
			label := event.Kind + " " + event.Subject
			if lanes[label] == nil {
				if lanes[label] = (&lane{Label: shorten(label), Y: len(p.Lanes) * laneHeight}); len(p.Lanes) < maxLanes {
					p.Lanes = append(p.Lanes, lanes[label])
				}
			}
			own = lanes[label]
			next.Class, next.Label = []string{"even", "odd"}[len(own.Spans)%2], strconv.Itoa(len(own.Spans)+1)
		} else if event.Subject == "failing" {
			next.Class, next.Label = "gap", sign(report.Fail)
		}
		if last := len(own.Spans) - 1; last >= 0 {
			if own.Spans[last].Width = max(next.X-own.Spans[last].X, 1); own.Spans[last].Width < 8*float64(len([]rune(own.Spans[last].Label))+1) {
				own.Spans[last].Label = ""
			}
		}
		own.Spans = append(own.Spans, next)
	}
	step := math.Ceil(end / 8)
	for i := 0.0; i <= 8 && i*step <= end; i++ {
		p.Ticks = append(p.Ticks, tick{x(i * step), fmt.Sprintf("%.0f s", i*step)})
	}
	p.Height = (len(p.Lanes) + 1) * laneHeight // with a line for the ticks
	return p
}

// shorten keeps the end, where pods' names differ.
func shorten(label string) string {
	if letters := []rune(label); len(letters) > 38 {
		return string(letters[:24]) + "…" + string(letters[len(letters)-13:])
	}
	return label
}
