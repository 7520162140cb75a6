package suite

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/model/yamlfile"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// noteIdleLines lists what a scenario says to no effect.
func (p *Plan) noteIdleLines(s *scenario.Scenario) {
	var idle []error
	for _, c := range p.Cases {
		if !c.AppliesToSome() {
			idle = append(idle, fmt.Errorf("%s: no Kubernetes version meets the range of %s, so it is never sent", c.Position, c))
		}
	}
	for i, waiver := range s.Waivers {
		if reason := p.whyNeverFails(s, waiver.Check); reason != "" {
			idle = append(idle, fmt.Errorf("%s: the waiver for %s cannot apply: %s", s.Position("waivers", strconv.Itoa(i)), waiver.Check, reason))
		}
	}
	if all := yamlfile.JoinSome(idle...); all != nil {
		p.notes = append(p.notes, strings.Split(all.Error(), "\n")...)
	}
}

// whyNeverFails goes by the scenario alone. Owners count as promising all, since a second Service may have any.
func (p *Plan) whyNeverFails(s *scenario.Scenario, name string) string {
	id, _, _ := strings.Cut(name, "/")
	// Only the suite that has the check knows of it.
	if checks.IsOwn(id) {
		return ""
	}
	waived, err := checks.Find(id)
	all, profileErr := checks.For(checks.Full, s.Webhooks)
	if errors.Join(err, profileErr) != nil || !slices.Contains(all, waived) {
		return fmt.Sprintf("a scenario with `webhooks: %t` does not have that check", s.Webhooks)
	}
	if waived.Skip == nil {
		return ""
	}
	facts := p.Facts()
	facts.Scenario = s // with its earlier release, whether or not this run needs that
	facts.Owners = []webhooks.Owner{{HasSecret: true, SuppliedByUser: s.Certificates.Owner == webhooks.OwnerUser}}
	return waived.Skip(facts)
}
