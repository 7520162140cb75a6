package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var rollbackWorks = &check.Check{
	ID: "rollback-works", Level: check.Recommended, Effect: check.Replaces, Revision: 2, Upgrades: true,
	Follows: "upgrade-keeps-trust", Needs: needsWorking("upgrade-keeps-trust"),
	Holds:      "After an upgrade, going back to the earlier release succeeds, and admission works.",
	How:        "Runs `helm rollback`, or applies the earlier manifests and prunes. With the new pods gone, it sends an object of each kind that the entries name. It skips under OLM, and where the new release moved a CRD's storage version.",
	Why:        "A rollback is what people reach for in an outage, and what --atomic and Flux do by themselves.",
	InTheField: "An entry that the new release registered stays, and the earlier one has no handler for it. The Secret has a new layout, which the earlier release cannot read.",
	Remedy:     "Keep what a release writes at run time readable by the last one, and have each release register exactly its own entries.",
	Skip:       unlessRollsBack,
	Run: func(ctx context.Context, t *check.T) (string, error) {
		if err := rollingBack.feeding(ctx, t); err != nil {
			return "", err
		}
		specimens, err := t.Extras().FindValid(ctx)
		if err != nil {
			return "", err
		}
		if len(specimens) == 0 {
			return "rolled back, and the pods are trusted (no object reaches them)", nil
		}
		for _, specimen := range specimens {
			if best := specimen.Best(); best.Broke() {
				return "", assert.Wanted(fmt.Sprintf("an answer for a %s after the rollback", specimen.Kind), "%s", best.Outcome)
			}
		}
		// A denial alone shows nothing, since a broken webhook can deny everything.
		valid, err := validSpecimens(t, specimens, func(*explore.Specimen) bool { return true }, "")
		return "rolled back, and admission works for " + check.Count(len(valid), "kind", "kinds"), err
	},
}

var rollingBack = changeover{
	step: "rollback", what: "the rollback", reach: reachUpgrade,
	apply: func(ctx context.Context, t *check.T, _ *webhooks.Snapshot) error {
		_, err := t.Act(ctx, check.Rollback)
		return err
	},
}

func unlessRollsBack(facts check.Facts) string {
	if facts.CanRollBack {
		return unlessUpgrades(facts)
	}
	return cmp.Or(unlessUpgrades(facts), "the install path "+facts.Path+" has no way back to an earlier release")
}

// reachUpgrade blames nobody: a failure here is upgrade-keeps-trust's finding.
func reachUpgrade(ctx context.Context, t *check.T) (*webhooks.Snapshot, error) {
	if t.Follows {
		return t.Start, nil
	}
	earlier, err := installEarlier(ctx, t)
	if err != nil {
		return nil, err
	}
	settled := &check.Record{}
	err = upgrade(ctx, t, earlier)
	if err == nil {
		settled, err = t.Act(ctx, check.Settle{})
	}
	if errors.As(err, new(*assert.Mismatch)) {
		return nil, check.NotRun("the upgrade does not work, so there is nothing to roll back: " + err.Error())
	}
	return settled.End, err
}
