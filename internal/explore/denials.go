package explore

import (
	"cmp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// Denial is a variation that a validating entry denies, while it accepts the parent.
type Denial struct {
	*Trial
	Specimen *Specimen
}

// Denials lists one for each cause, those that name their field first.
func (s *Survey) Denials() []Denial {
	denials := lists.Gather(s.Specimens, (*Specimen).Denials)
	slices.SortStableFunc(denials, func(a, b Denial) int { return len(b.Expected().Fields) - len(a.Expected().Fields) })
	return denials
}

// DeniesByRule reports whether a creation was denied by a validating entry or policy of the operator. An object that the handler cannot even decode shows no rule.
func (t Target) DeniesByRule(outcome cases.Outcome) bool {
	return outcome.Verdict == cases.Denied && !outcome.Undecodable() && outcome.IsFrom(t.Calls(admissionv1.Create, webhooks.Validating))
}

// Denials lists one for each cause. One that depends on the cluster's state is no rule, since the same object may pass elsewhere.
func (s *Specimen) Denials() (denials []Denial) {
	causes := map[string]bool{}
	for _, trial := range s.Variations {
		if trial.Verdict != cases.Denied || !trial.Parent.Accepted() {
			continue
		}
		cause := trial.Cause()
		if !causes[cause] && s.DeniesByRule(trial.Outcome) && !trial.DependsOnCluster() {
			denials = append(denials, Denial{trial, s})
		}
		causes[cause] = true
	}
	return denials
}

// Expected is the denial as a case. It asks for a field where the message has one, since words change more often.
func (d Denial) Expected() *cases.Case {
	c := *d.Case
	c.Expect = cases.Denied
	for _, path := range d.Specimen.Kind.Schema.PathsIn(d.Message) {
		if len(path) > 1 && d.NamesField(path.String()) && !strings.ContainsAny(path.String(), ", ") {
			c.Fields = []string{path.String()}
			return &c
		}
	}
	c.Message = cmp.Or(d.stableWords(), d.Message)
	return &c
}

// stableWords is the longest part of the message's first line that has neither the object's name nor its namespace.
func (d Denial) stableWords() string {
	const limit = 120
	line, _, _ := strings.Cut(d.Message, "\n")
	name := d.Case.Object.GetName()
	line = strings.NewReplacer(cmp.Or(name, d.Case.Object.GetGenerateName()), "\n", d.Specimen.Namespace.Name, "\n").Replace(line)
	longest := slices.MaxFunc(strings.Split(line, "\n"), func(a, b string) int { return len(a) - len(b) })
	return strings.TrimSpace(strings.ToValidUTF8(longest[:min(len(longest), limit)], ""))
}

// standIn returns the denial that serves where a check needs an invalid object, or nil. It may get
// stored, so one with ordinary values comes first. Beside a webhook a policy's denial is of no use: it holds while the webhook is down.
func (s *Survey) standIn() *cases.Case {
	hasWebhook := slices.ContainsFunc(s.Specimens, func(specimen *Specimen) bool { return len(specimen.Entries.Webhooks()) > 0 })
	denials := slices.DeleteFunc(s.Denials(), func(denial Denial) bool { return denial.Case.Object.GetName() == "" || denial.ByPolicy && hasWebhook })
	if len(denials) == 0 {
		return nil
	}
	rank := func(denial Denial) (rank int) {
		for _, holds := range []bool{!denial.IsLarge(), denial.Specimen.Usual, denial.Specimen.Kind.Storable(), denial.Ordinary()} {
			rank *= 2
			if holds {
				rank++
			}
		}
		return rank
	}
	return slices.MaxFunc(denials, func(a, b Denial) int { return rank(a) - rank(b) }).Expected()
}

// Cases lists the denials, after a valid object of each kind that has none among the user's cases.
func (s *Survey) Cases() (list []*cases.Case) {
	for _, specimen := range s.Specimens {
		denials := specimen.Denials()
		if len(denials) > 0 && !specimen.FromCases {
			list = append(list, specimen.Valid[0].Case)
		}
		for _, denial := range denials {
			// A denial with no words at all cannot be told from that of a broken webhook.
			if denial.Message != "" {
				list = append(list, denial.Expected())
			}
		}
	}
	return list
}
