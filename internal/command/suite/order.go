package suite

import (
	"fmt"
	"slices"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checks"
)

func (p *Plan) checkFilters() error {
	for _, id := range p.options.Only {
		if err := p.include(id); err != nil {
			return err
		}
	}
	for _, id := range p.options.Skip {
		skipped, err := checks.Find(id)
		if err != nil {
			return err
		}
		if skipped.Effect == check.Installs {
			return fmt.Errorf("%s cannot be skipped: it is the install", id)
		}
	}
	return nil
}

// include widens the profile if need be, since asking for a check by name is clear enough.
func (p *Plan) include(id string) error {
	asked, err := checks.Find(id)
	if err != nil {
		return err
	}
	if !slices.Contains(p.Checks, asked) {
		if !p.Scenario.Webhooks || checks.ProfileOf(asked) != checks.Full {
			return fmt.Errorf("the scenario %s does not have the check %s", p.Scenario.Name, id)
		}
		p.options.Profile = checks.Full
		p.Checks, _ = checks.For(checks.Full, true) // a profile that exists
	}
	if p.withholds(asked) {
		return fmt.Errorf("%s disturbs a running operator, so it needs --disrupt", id)
	}
	return nil
}

// Selects reports whether the call's filter lets a check run. The install always does.
func (p *Plan) Selects(c *check.Check) bool {
	if c.Effect == check.Installs {
		return true
	}
	isAsked := len(p.options.Only) == 0 || slices.Contains(p.options.Only, c.ID)
	return isAsked && !p.isInAnotherShard(c) && !slices.Contains(p.options.Skip, c.ID) && !p.withholds(c)
}

func (p *Plan) isInAnotherShard(c *check.Check) bool {
	return p.shard != nil && !slices.Contains(p.inShard, c)
}

func (p *Plan) isReadOnly() bool { return p.Existing() && !p.options.Disrupt }

func (p *Plan) withholds(c *check.Check) bool { return p.isReadOnly() && c.Disturbs() }

// InOrder lists the checks that the filter selects, as they run.
func (p *Plan) InOrder() []*check.Check {
	selected := lists.Where(p.Checks, p.Selects)
	concludes := func(c *check.Check) bool { return c.Effect == check.Concludes }
	last := lists.Where(selected, concludes)
	return append(slices.DeleteFunc(selected, concludes), last...)
}
