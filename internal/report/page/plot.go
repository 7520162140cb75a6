package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/pkg/report"
)

const maxLanes = 24

// laneOrder has the bundles last, of which there may be more than fit.
var laneOrder = []string{"request", "pod", "served", "secret", "bundle"}

// plot is a timeline with a lane for the requests, and one for each pod, Secret and bundle. Its
// measures are per cent of the lanes' width, so its text keeps its size on any screen.
type plot struct {
	*report.Timeline
	Check string
	Lanes []*lane
	Ticks []tick
	// LongestFrom is when the longest gap began, if HasGap is set.
	LongestFrom float64
	HasGap      bool
}

type lane struct {
	Kind, Label string
	Spans       []span
}

// span is a time in which a lane's subject stayed the same.
type span struct {
	Left, Width         float64
	Class, Label, Title string
}

type tick struct {
	Left  float64
	Label string
}

// Clock is the time of day of an event, to look up in the logs, or nothing for a report that has no start.
func (p *plot) Clock(seconds float64) string {
	if p.Started.IsZero() {
		return ""
	}
	return p.Started.Add(time.Duration(seconds*float64(time.Second))).UTC().Format("15:04:05.0") + " UTC"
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
	p := &plot{Timeline: timeline, Check: check.ID}
	byLabel := map[string]*lane{}
	for _, event := range slices.Concat([]report.Event{{Kind: "request"}}, timeline.Events) {
		label := labelOf(event)
		if byLabel[label] == nil {
			byLabel[label] = &lane{Kind: event.Kind, Label: label}
			p.Lanes = append(p.Lanes, byLabel[label])
		}
		byLabel[label].add(event, 100*max(event.Seconds, 0)/end)
	}
	p.findLongest(byLabel["requests"], end)
	slices.SortStableFunc(p.Lanes, func(a, b *lane) int { return slices.Index(laneOrder, a.Kind) - slices.Index(laneOrder, b.Kind) })
	p.Lanes = p.Lanes[:min(len(p.Lanes), maxLanes)]
	const ticks = 5
	step := math.Ceil(end / ticks)
	for i := 0.0; i < ticks && i*step < end*0.9; i++ {
		p.Ticks = append(p.Ticks, tick{100 * i * step / end, fmt.Sprintf("%.0f s", i*step)})
	}
	return p
}

// findLongest also marks the requests' lane where calls slipped through, and an older report does not say when.
func (p *plot) findLongest(requests *lane, end float64) {
	gaps := lists.Where(requests.Spans, func(s span) bool { return s.Class == "gap" })
	if len(gaps) > 0 {
		p.HasGap, p.LongestFrom = true, slices.MaxFunc(gaps, func(a, b span) int { return cmp.Compare(a.Width, b.Width) }).Left*end/100
	} else if p.SlippedThrough > 0 {
		label := "some slipped through, at times that were not recorded"
		requests.Spans = []span{{Width: 100, Class: "untimed", Label: label, Title: label}}
	}
}

func labelOf(event report.Event) string {
	switch event.Kind {
	case "request":
		return "requests"
	case "served":
		return "served by " + event.Subject
	}
	return event.Kind + " " + event.Subject
}

// add ends the last span, and begins one that lasts to the end.
func (l *lane) add(event report.Event, left float64) {
	next := span{
		Left: left, Width: 100 - left, Class: []string{"even", "odd"}[len(l.Spans)%2],
		Label: cmp.Or(event.State, strings.TrimPrefix(event.Detail, "serves ")),
		Title: fmt.Sprintf("%.1f s: %s", event.Seconds, cmp.Or(event.Detail, "answered")),
	}
	if event.Subject == "failing" && l.Kind == "request" {
		next.Class, next.Label = "gap", sign(report.Fail)+" "+cmp.Or(event.State, "failing")
	} else if l.Kind == "request" {
		next.Class, next.Label = "ok", "answered"
	}
	if last := len(l.Spans) - 1; last >= 0 {
		l.Spans[last].Width = left - l.Spans[last].Left
	}
	l.Spans = append(l.Spans, next)
}
