package target

import (
	"testing"
	"time"
)

func TestAnOutageCountsUntilItsAftermathIsOver(t *testing.T) {
	var beat heartbeat
	if beat.missedSince(time.Time{}) {
		t.Error("an outage with no missed beat")
	}
	outage := time.Now()
	beat.missed.Store(&outage)
	for later, want := range map[time.Duration]bool{-time.Hour: true, aftermath / 2: true, 2 * aftermath: false} {
		if got := beat.missedSince(outage.Add(later)); got != want {
			t.Errorf("%s after it: got %t", later, got)
		}
	}
}
