package races

import (
	"testing"
	"time"
)

func TestTheGraceCountsFromTheKubeletsStamp(t *testing.T) {
	deleted := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	at := func(seconds float64) time.Time { return deleted.Add(time.Duration(seconds * float64(time.Second))) }
	for name, c := range map[string]struct {
		stamp, arrived, answered float64
		outlived                 bool
	}{
		"a prompt event":                          {stamp: 0, arrived: 0.1, answered: 1.2, outlived: true},
		"a late event, and a sleep of 3s":         {stamp: 0, arrived: 2.5, answered: 2.8, outlived: true},
		"a late kubelet, and an exit at once":     {stamp: 2, arrived: 2.9, answered: 2.9},
		"an exit within the second of the stamp":  {stamp: 0, arrived: 4, answered: 1.9},
		"a node whose clock is ahead":             {stamp: 60, arrived: 0.1, answered: 1.2, outlived: true},
		"a node whose clock is behind, and no 1s": {stamp: -60, arrived: 0.1, answered: 0.5},
	} {
		seen := ending{deleted: deleted, answered: at(c.answered)}
		if seen.outlivedGrace() {
			t.Errorf("%s: the grace ran out before the pod was told", name)
		}
		seen.toldBy(at(c.stamp), at(c.arrived))
		if got := seen.outlivedGrace(); got != c.outlived {
			t.Errorf("%s: outlived its grace: %v, want %v", name, got, c.outlived)
		}
	}
}
