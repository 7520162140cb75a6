package admission

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/direct"
	"github.com/hookproof/hookproof/internal/operator/faults"
)

// openLine returns the direct line for the kinds of some specimens, each of which has a valid object.
func (a *Admission) openLine(ctx context.Context, specimens []*explore.Specimen) (cases.Admitter, error) {
	settings := a.lineSettings()
	var err error
	settings.BuiltIn, err = a.defaulted(ctx, slices.DeleteFunc(slices.Clone(specimens), func(specimen *explore.Specimen) bool { return specimen.Kind.Custom }))
	if err != nil {
		return nil, err
	}
	return direct.NewAdmitter(settings), nil
}

func (a *Admission) lineSettings() direct.Settings {
	return direct.Settings{
		Server: a.Namespaces.admitter(), Entries: a.Observer.Entries, Expose: a.expose,
		IsStored: func(base *cases.Case) bool { return slices.Contains(a.Stored.held, base) },
	}
}

// defaulted has the API server default an object of each built-in kind. The mutators are bypassed meanwhile, or their work would pass for defaults.
func (a *Admission) defaulted(ctx context.Context, specimens []*explore.Specimen) (_ map[schema.GroupVersionKind]direct.Defaulted, err error) {
	var entries webhooks.Entries
	for _, specimen := range specimens {
		if len(specimen.Calls("CREATE", webhooks.Mutating)) == 0 {
			continue
		}
		// A validator may insist on what the mutator adds.
		entries = append(entries, specimen.Calls("CREATE", webhooks.Mutating, webhooks.Validating).Where(entries.Lacks)...)
	}
	if len(entries) > 0 {
		undo, plantErr := a.Bypass.Plant(ctx, entries)
		if plantErr != nil {
			return nil, fmt.Errorf("the defaults of built-in kinds could not be told from the mutators' work: %w", plantErr)
		}
		defer func() { err = errors.Join(err, faults.Undos{undo}.Undo(ctx)) }()
	}
	examples := map[schema.GroupVersionKind]direct.Defaulted{}
	for _, specimen := range specimens {
		plain := specimen.Best().Case
		answers, err := a.Admit(ctx, cases.Request{Case: plain, Unchecked: len(entries) > 0})
		if err != nil {
			return nil, err
		}
		if returned := answers[0].Object; returned != nil {
			examples[specimen.Kind.GroupVersionKind] = direct.Defaulted{
				Sent: plain.Object.Object, Returned: generate.Path{"metadata", "name"}.Without(generate.Recreatable(returned)),
			}
		}
	}
	return examples, nil
}

// Convert asks an entry's converter, by the direct line, for an object in any version of its CRD, served or not.
// Its error wraps direct.ErrNoLine if the converter could not be asked.
func (a *Admission) Convert(ctx context.Context, entry webhooks.Entry, object map[string]any, apiVersion string) (map[string]any, error) {
	if !a.restraint.MaySearch() {
		return nil, fmt.Errorf("%w: on somebody else's cluster it needs --disrupt", direct.ErrNoLine)
	}
	if a.converter == nil {
		a.converter = direct.NewAdmitter(a.lineSettings())
	}
	return a.converter.Convert(ctx, entry, object, apiVersion)
}
