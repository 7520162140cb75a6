package explore

import (
	"slices"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
)

// reach has the fields of a schema that were in an accepted object, or that an object was denied for.
type reach struct {
	schema *generate.Schema
	fields map[string]bool
}

func (s *Specimen) reach() reach {
	r := reach{s.Kind.Schema, map[string]bool{}}
	for _, trial := range slices.Concat(s.Valid, s.Variations) {
		if trial.Unvalidated {
			continue // the API server might never let such an object through to a handler
		}
		switch trial.Verdict {
		case cases.Accepted:
			r.addAccepted(trial)
		case cases.Denied:
			r.addDenied(trial)
		}
	}
	return r
}

func (r reach) has(field generate.Path) bool { return r.fields[r.schema.FieldAt(field)] }

// addAccepted need not look at what an accepted parent had too.
func (r reach) addAccepted(trial *Trial) {
	isParentCounted := trial.Parent.Accepted() && !trial.Parent.Unvalidated
	generate.Path{}.Walk(trial.Case.Object.Object, func(path generate.Path, _ any) bool {
		if isParentCounted && !path.Within(trial.Edit.Path) && !trial.Edit.Path.Within(path) {
			return false
		}
		r.fields[r.schema.FieldAt(path)] = true
		return true
	})
}

// addDenied takes the fields that the denial names, and the edited one if the edit brought the denial.
func (r reach) addDenied(trial *Trial) {
	blamed := r.schema.PathsIn(trial.Message)
	if trial.Parent.Accepted() {
		blamed = append(blamed, trial.Edit.Path)
	}
	for _, path := range blamed {
		if _, present := path.Get(trial.Case.Object.Object); !present {
			continue
		}
		for length := range path {
			r.fields[r.schema.FieldAt(path[:length+1])] = true
		}
	}
}
