package checks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/explore/compare"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/report"
)

const keepsVerdictsID = "upgrade-keeps-verdicts"

var upgradeKeepsVerdicts = &check.Check{
	ID: keepsVerdictsID, Level: check.Recommended, Effect: check.Replaces, Revision: 3, Upgrades: true,
	Needs:      needsWorking("upgrade-keeps-trust"),
	Holds:      "The new release accepts, denies and mutates each object as the earlier one did, unless a case expects the change.",
	How:        "Explores both releases and the limits of the earlier one, and sends all those objects to each, as creations and as updates. It uses the installs of `upgrade-keeps-objects`. Only if it sees a change that no case expects does it install both again, to have the API server confirm the change.",
	Why:        "A manifest that worked yesterday is refused, a rule has gone, or a default differs. No comparison of CRDs shows it, since the change is in the handler.",
	InTheField: "A check that only logged its error now returns it. A rule moves to CEL, and is not quite the same.",
	Remedy:     "If the change is meant, list the written case under `cases`; `hookproof diff` finds smaller objects that show it.",
	Skip:       func(facts check.Facts) string { return cmp.Or(unlessUpgrades(facts), facts.CannotStore) },
	Run: func(ctx context.Context, t *check.T) (string, error) {
		snapshot, err := installEarlier(ctx, t)
		if err != nil {
			return "", err
		}
		earlier, err := comparedEarlier(ctx, t)
		if err != nil {
			return "", err
		}
		record, err := recordEarlier(ctx, t, earlier)
		if err != nil {
			return "", err
		}
		if err := upgrade(ctx, t, snapshot); err != nil {
			return "", err
		}
		if _, err := t.Act(ctx, check.Settle{WithoutCases: true}); err != nil {
			return "", err
		}
		suspects, err := askPresent(ctx, t, record)
		if err != nil {
			return "", err
		}
		if hasSurprise(suspects) {
			if err := confirmOnEarlier(ctx, t, suspects); err != nil {
				return "", err
			}
		}
		return judgeDifferences(t, suspects)
	},
}

// explorePresent has the present release's variations ready for the comparison, in a run that has sent none yet.
func explorePresent(ctx context.Context, t *check.T) {
	if t.Wanted(keepsVerdictsID) {
		_, _ = t.Explorer().Explore(ctx) // the comparison says if it had to do without
	}
}

func comparedEarlier(ctx context.Context, t *check.T) (*compare.Release, error) {
	earlier, err := t.Extras().Compared(ctx)
	if err != nil {
		return nil, check.NotRun("no objects could be made for the earlier release: " + err.Error())
	}
	return earlier, nil
}

func recordEarlier(ctx context.Context, t *check.T, earlier *compare.Release) (*compare.Record, error) {
	var probes compare.Probes
	if err := probes.Explore(ctx, earlier); err != nil {
		return nil, err
	}
	if survey := t.Explorer().Explored(); survey != nil {
		probes.AddSurvey(survey)
	}
	probes.AddCases(t.Facts().Cases, t.Facts().Samples)
	return compare.NewRecord(ctx, earlier, &probes)
}

func askPresent(ctx context.Context, t *check.T, record *compare.Record) (*compare.Suspects, error) {
	present, err := t.Extras().Compared(ctx)
	if err != nil {
		return nil, err
	}
	suspects, err := record.Compare(ctx, present)
	if err != nil {
		return nil, err
	}
	return suspects, suspects.ConfirmPresent(ctx, present)
}

func hasSurprise(suspects *compare.Suspects) bool {
	return slices.ContainsFunc(suspects.Differences(), func(difference compare.Difference) bool { return difference.MeantBy == nil })
}

// feedVerdicts settles the check after another's upgrade, unless a change needs the earlier release's word again.
func feedVerdicts(ctx context.Context, t *check.T, record *compare.Record) {
	t.Feed(ctx, keepsVerdictsID, func(ctx context.Context, t *check.T) (string, error) {
		suspects, err := askPresent(ctx, t, record)
		if err != nil || hasSurprise(suspects) {
			return "", check.NotRun("it needs installs of its own")
		}
		return judgeDifferences(t, suspects)
	})
}

func confirmOnEarlier(ctx context.Context, t *check.T, suspects *compare.Suspects) error {
	if err := t.Clear(ctx); err != nil {
		return err
	}
	if _, err := installEarlier(ctx, t); err != nil {
		return err
	}
	earlier, err := comparedEarlier(ctx, t)
	if err != nil {
		return err
	}
	return suspects.ConfirmEarlier(ctx, earlier)
}

func judgeDifferences(t *check.T, suspects *compare.Suspects) (string, error) {
	var shown, surprises []report.Difference
	for _, difference := range suspects.Differences() {
		described := difference.Describe()
		if difference.MeantBy == nil {
			described.File = t.Keep(described.Summary(), difference.Case)
			surprises = append(surprises, described)
		}
		t.Notef("%s", described.Summary())
		shown = append(shown, described)
	}
	t.ShowDifferences(shown)
	coverage := suspects.Coverage
	if t.Explorer().Explored() == nil {
		t.Notef("only the earlier release was explored; upgrade-keeps-trust explores the present one")
	}
	if len(coverage.NotCompared) > 0 {
		t.Notef("not compared, since neither release accepted one: %s", strings.Join(coverage.NotCompared, ", "))
	}
	if len(surprises) > 0 {
		err := assert.Wanted("the earlier release's verdicts", "%s, first %s", check.Count(len(surprises), "change", "changes"), surprises[0].Summary())
		return "", fmt.Errorf("see %s: %w", cmp.Or(surprises[0].File, "the evidence"), err)
	}
	if reason := suspects.WhyIncomplete(); reason != "" {
		return "", check.NotRun(reason)
	}
	message := fmt.Sprintf("%d requests for %s got the same answers from both releases", coverage.Requests, check.Count(len(coverage.Kinds), "kind", "kinds"))
	if len(shown) > 0 {
		message += ", but for " + check.Count(len(shown), "change that a case expects", "changes that cases expect")
	}
	if coverage.IsOutOfTime {
		message += "; the answers came too slowly to send every variation"
	}
	return message, nil
}
