package check_test

import (
	"testing"

	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func TestOnlyARepeatedInstallIsNudged(t *testing.T) {
	again := check.Install{Again: true}
	for action, handsOff := range map[check.Action]bool{
		check.Install{}:                        true,
		check.Upgrade{}:                        true,
		again:                                  false,
		check.InstallElsewhere{Install: again}: false,
	} {
		if goal := action.Goal(&check.Record{}, scenario.Timeouts{}); goal.HandsOff != handsOff {
			t.Errorf("%#v: HandsOff is %t, wanted %t", action, goal.HandsOff, handsOff)
		}
	}
}
