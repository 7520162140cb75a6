package explore

import (
	"slices"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/report"
)

// Trials lists all that were sent.
func (s *Survey) Trials() []*Trial {
	trials := lists.Gather(s.Specimens, func(specimen *Specimen) []*Trial { return slices.Concat(specimen.Valid, specimen.Variations) })
	return append(trials, s.Further...)
}

// WasChangedBy reports whether an entry is known to have changed the object.
func (t *Trial) WasChangedBy(name string) bool { return slices.Contains(t.ChangedBy, name) }

// WasDeniedBy reports whether an entry denied the object, and for more than that it could not read it.
func (t *Trial) WasDeniedBy(name string) bool {
	return t.Verdict == cases.Denied && !t.Undecodable() && (t.Webhook == name || slices.Contains(t.DeniedBy, name))
}

// entries counts, for each entry that some target reaches, the objects that it changed and denied.
func (s *Survey) entries() (entries []report.GeneratedEntry) {
	var names []string
	for _, specimen := range s.Specimens {
		for _, entry := range specimen.Entries.OfType(webhooks.Mutating, webhooks.Validating) {
			names = append(names, entry.Name)
		}
	}
	slices.Sort(names)
	trials := s.Trials()
	for _, name := range slices.Compact(names) {
		entries = append(entries, report.GeneratedEntry{
			Name:    name,
			Changed: lists.Count(trials, func(trial *Trial) bool { return trial.WasChangedBy(name) }),
			Denied:  lists.Count(trials, func(trial *Trial) bool { return trial.WasDeniedBy(name) }),
		})
	}
	return entries
}
