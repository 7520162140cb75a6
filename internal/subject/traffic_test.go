package subject

import (
	"testing"
	"time"
)

func TestSummarizeMeasuresGapsByTheClock(t *testing.T) {
	// In the order of their answers: the one that hung came back last.
	timeline, first := summarize([]request{
		{sent: 0},
		{sent: 2 * time.Second, failure: "refused"},
		{sent: 3 * time.Second},
		{sent: 4 * time.Second, failure: "admitted", slipped: true},
		{sent: time.Second, failure: "hung"},
	}, 4500*time.Millisecond)
	if first != "hung" || timeline.Requests != 5 || timeline.Failed != 2 || timeline.SlippedThrough != 1 || timeline.LongestGapSeconds != 2 {
		t.Errorf("got %q and %+v", first, timeline)
	}
}
