package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/judge/check"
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
	Skip:       func(facts check.Facts) string { return cmp.Or(unlessUpgrades(facts), unlessReversible(facts)) },
	Run: func(ctx context.Context, t *check.T) (string, error) {
		if err := reachUpgrade(ctx, t); err != nil {
			return "", err
		}
		if _, err := t.Act(ctx, check.Rollback); err != nil {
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

func unlessReversible(facts check.Facts) string {
	values := facts.Scenario.Certificates.Values
	switch {
	case !facts.CanRollBack:
		return "the install path " + facts.Path + " has no way back to an earlier release"
	case values != nil && values.Cert == "":
		return "hookproof gives each release a CA of its own, and a rollback would bring back the CA without the Secret"
	}
	return ""
}

// reachUpgrade blames nobody: a failure here is upgrade-keeps-trust's finding.
func reachUpgrade(ctx context.Context, t *check.T) error {
	if t.Follows {
		return nil
	}
	earlier, err := installEarlier(ctx, t)
	if err != nil {
		return err
	}
	err = upgrade(ctx, t, earlier)
	if err == nil {
		_, err = t.Act(ctx, check.Settle{})
	}
	if errors.As(err, new(*assert.Mismatch)) {
		return check.NotRun("the upgrade does not work, so there is nothing to roll back: " + err.Error())
	}
	return err
}
