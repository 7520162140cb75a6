package suite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/operator/release"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Pair has the plans of two releases that are to be compared, each on a cluster of its own.
type Pair struct {
	Earlier, Present *Plan
	// Against names the earlier one.
	Against string
	// Stated are the present scenario's cases that have expectations, and Others all further cases of both scenarios.
	Stated, Others []*cases.Case
}

// LoadPair takes for the earlier release another scenario, a git tag, or with neither the scenario's upgradeFrom.
func LoadPair(ctx context.Context, argument, against string, options Options) (*Pair, error) {
	options.Errand = Diff
	if len(Versions(options.Kubernetes)) > 1 {
		return nil, errors.New("diff takes one Kubernetes version")
	}
	present, err := loadOne(argument)
	if err != nil {
		return nil, err
	}
	pair := &Pair{}
	pair.Present, err = NewPlan(ctx, present, options)
	if err != nil {
		return nil, err
	}
	var earlier *scenario.Scenario
	earlier, pair.Against, err = findEarlier(ctx, present, against, pair.Present.Kubernetes)
	if err != nil {
		return nil, err
	}
	options.Errand = diffEarlier
	pair.Earlier, err = NewPlan(ctx, earlier, options)
	if err != nil {
		return nil, fmt.Errorf("the earlier release: %w", err)
	}
	pair.Earlier.Cell, pair.Earlier.builder = pair.Present.Cell, pair.Present.builder
	pair.Stated, pair.Others = pair.Present.Cases, slices.Concat(pair.Present.Samples, pair.Earlier.Cases, pair.Earlier.Samples)
	// Either release may deny a case that the other expects to pass, which must not fail its install.
	for _, plan := range []*Plan{pair.Earlier, pair.Present} {
		plan.Cases, plan.Samples = nil, slices.Concat(pair.Stated, pair.Others)
		plan.Checks = []*check.Check{checks.All()[0]}
	}
	return pair, nil
}

func loadOne(argument string) (*scenario.Scenario, error) {
	files, err := FindScenarios([]string{argument})
	if err != nil {
		return nil, err
	}
	if len(files) != 1 {
		return nil, fmt.Errorf("%s stands for %d scenarios, and diff takes one on each side", argument, len(files))
	}
	loaded, err := scenario.Load(files[0])
	if err == nil && loaded.Install.Existing != nil {
		err = fmt.Errorf("%s: diff installs both releases itself, so it cannot take an existing operator", loaded.Position("install"))
	}
	return loaded, err
}

func isScenario(argument string) bool {
	info, err := os.Stat(argument)
	return err == nil && !info.IsDir() || slices.Contains(KnownScenarios(), argument) || slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(argument))
}

func findEarlier(ctx context.Context, present *scenario.Scenario, against, kubernetes string) (earlier *scenario.Scenario, name string, err error) {
	if isScenario(against) {
		earlier, err = loadOne(against)
		return earlier, against, err
	}
	if against != "" {
		present = new(*present)
		present.UpgradeFrom = &scenario.Release{Tag: against, Install: present.Install, Certificates: present.Certificates}
	}
	name = "upgradeFrom"
	switch from := present.UpgradeFrom; {
	case from == nil:
		return nil, "", fmt.Errorf("%s names no earlier release; give --against with a git tag or another scenario, or add `upgradeFrom`", present.File())
	case from.Tag != "":
		name = from.Tag
	case from.Published != nil:
		name = from.Published.Version
	}
	both, err := release.Define(ctx, present, kubernetes)
	if err != nil {
		return nil, "", err
	}
	if err := both.LoadPackage(ctx, true); err != nil {
		return nil, "", err
	}
	earlier, err = both.EarlierScenario(ctx)
	return earlier, name, err
}
