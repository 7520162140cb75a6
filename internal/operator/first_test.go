package operator

import (
	"testing"

	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

func TestTheBaselineNarrowsOnlyUntilTheInstallIsDisturbed(t *testing.T) {
	for isDisturbed, wantLeft := range map[bool]int{false: 1, true: 2} {
		o := checktest.New(t)
		now := o.Snapshot()
		o.Entries = append(o.Entries, o.Entry("second.example.com"))
		first := &FirstInstall{snapshot: o.Snapshot(), baseline: webhooks.Baseline{Installed: o.Entries}, isDisturbed: isDisturbed}
		if err := first.follow(t.Context(), now, nil); err != nil {
			t.Fatal(err)
		}
		if len(first.baseline.Installed) != wantLeft || (first.EarlyLoss == nil) != isDisturbed {
			t.Errorf("disturbed %t: got %d entries, and the loss %v", isDisturbed, len(first.baseline.Installed), first.EarlyLoss)
		}
	}
}
