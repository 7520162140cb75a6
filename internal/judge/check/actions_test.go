package check_test

import (
	"testing"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func TestOnlyARepeatedInstallHasItsMountsRefreshed(t *testing.T) {
	again := check.Install{Again: true}
	for action, handsOff := range map[check.Action]bool{
		check.Install{}: true,
		check.Upgrade:   true,
		again:           false,
		check.Install{Elsewhere: true, Again: true}: false,
	} {
		if goal := action.Goal(&check.Record{}, scenario.Timeouts{}); goal.NoMountRefresh != handsOff {
			t.Errorf("%#v: NoMountRefresh is %t, wanted %t", action, goal.NoMountRefresh, handsOff)
		}
	}
}
