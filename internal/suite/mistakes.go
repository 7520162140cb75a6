package suite

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/checks"
	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/webhooks"
	"github.com/hookproof/hookproof/internal/yamlfile"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// checkIdleLines finds what a scenario says to no effect. That is an error from revision 2 on, and a note before.
func (p *Plan) checkIdleLines(s *scenario.Scenario) error {
	var mistakes []error
	for _, c := range p.Cases {
		if !c.AppliesToSome() {
			mistakes = append(mistakes, fmt.Errorf("%s: no Kubernetes version meets the range of %s, so it is never sent", c.Position, c))
		}
	}
	for i, waiver := range s.Waivers {
		if reason := p.whyNeverFails(s, waiver.Check); reason != "" {
			mistakes = append(mistakes, fmt.Errorf("%s: the waiver for %s cannot apply: %s", s.Position("waivers", strconv.Itoa(i)), waiver.Check, reason))
		}
	}
	err := yamlfile.JoinSome(mistakes...)
	if err == nil || s.Revision >= 2 {
		return err
	}
	p.notes = append(p.notes, strings.Split(err.Error(), "\n")...)
	return nil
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
	path := p.Path.Describe()
	lacks := path.Lacks
	return waived.Skip(check.Facts{
		Scenario: s, Path: path.Name, IsChart: s.Install.Helm != nil, CannotInstall: lacks[install.Installs], CannotRelocate: lacks[install.Relocates],
		Owners: []webhooks.Owner{{HasSecret: true, SuppliedByUser: s.Certificates.Owner == webhooks.OwnerUser}},
	})
}
