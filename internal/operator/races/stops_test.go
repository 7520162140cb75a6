package races

import (
	"testing"
	"time"
)

// at counts from when the deletion was seen.
func at(seconds float64) time.Time {
	return time.Unix(1e9, 0).Add(time.Duration(seconds * float64(time.Second)))
}

func TestTheGraceCountsFromTheKubeletsStamp(t *testing.T) {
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
		seen := ending{deleted: at(0), answered: at(c.answered)}
		if seen.outlivedGrace() {
			t.Errorf("%s: the grace ran out before the pod was told", name)
		}
		seen.toldBy(at(c.stamp), at(c.arrived))
		if got := seen.outlivedGrace(); got != c.outlived {
			t.Errorf("%s: outlived its grace: %v, want %v", name, got, c.outlived)
		}
	}
}

func TestOnlyAFailureWithinTheGraceIsThePods(t *testing.T) {
	for name, c := range map[string]struct {
		stamp, began, failed float64
		isPods               bool
	}{
		"an exit at once":                      {stamp: -0.9, began: 0.1, failed: 0.2, isPods: true},
		"a late kubelet, and an exit at once":  {stamp: 2, began: 2.9, failed: 3, isPods: true},
		"a pod that hangs":                     {stamp: 0, began: 0.2, failed: 10.2, isPods: true},
		"a slow call that a sleep of 3s ended": {stamp: 0, began: 0.2, failed: 3.1},
		"a deletion that was seen 3s late":     {stamp: -3, began: 0.1, failed: 0.2},
	} {
		seen := ending{deleted: at(0)}
		seen.toldBy(at(c.stamp), at(c.failed))
		if got := seen.failedInGrace(at(c.began), at(c.failed)); got != c.isPods {
			t.Errorf("%s: the pod is blamed: %v, want %v", name, got, c.isPods)
		}
	}
}
