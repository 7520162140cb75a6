package report

import "fmt"

// DiffKind is the kind of what `hookproof diff` writes as JSON.
const DiffKind = "Diff"

// Change is the way in which a release treats an object otherwise than the one before.
type Change string

// An object is Stuck if the earlier release stored it, and the present one lets nobody label or delete it.
const (
	NewlyDenied        Change = "newly denied"
	NewlyAccepted      Change = "newly accepted"
	MutatedDifferently Change = "mutated differently"
	Stuck              Change = "stuck"
)

// Diff is a comparison of two releases.
type Diff struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Scenario   string `json:"scenario"`
	// Against names the earlier release.
	Against string `json:"against"`
	// Requests counts those that both releases answered.
	Requests int `json:"requests"`
	// OutOfTime is set if a release answered too slowly for all variations to be made.
	OutOfTime bool `json:"outOfTime,omitempty"`
	// Kinds were compared. Of those in NotCompared, neither release accepted an object.
	Kinds       []string `json:"kinds"`
	NotCompared []string `json:"notCompared,omitempty"`
	// OnlyEarlier and OnlyPresent are the kinds, versions and fields that one release alone has. They are no differences.
	OnlyEarlier []string `json:"onlyEarlier,omitempty"`
	OnlyPresent []string `json:"onlyPresent,omitempty"`

	Differences []Difference `json:"differences"`
	// Incomplete says why there may be more, or nothing.
	Incomplete string `json:"incomplete,omitempty"`
}

// Difference is one change, with the smallest object that was seen to show it.
type Difference struct {
	Change     Change `json:"change"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Operation  string `json:"operation"` // CREATE, UPDATE or DELETE
	// Object is YAML on one line. Stored is the object that an update changes.
	Object string `json:"object"`
	Stored string `json:"stored,omitempty"`
	// Earlier and Present are the two answers.
	Earlier string         `json:"earlier"`
	Present string         `json:"present"`
	Fields  []ChangedField `json:"fields,omitempty"`
	// Stuck is set for a new denial that also holds for objects which are stored already.
	Stuck string `json:"stuck,omitempty"`
	// File has the case that expects the change. MeantBy is the place of a case in the scenario that does so already.
	File    string `json:"file,omitempty"`
	MeantBy string `json:"meantBy,omitempty"`
}

// ChangedField is one that two releases mutate differently, with the value that each would store.
type ChangedField struct {
	Field   string `json:"field"`
	Earlier string `json:"earlier"`
	Present string `json:"present"`
}

// Summary tells the difference in one sentence.
func (d Difference) Summary() string {
	what := fmt.Sprintf("the %s %.300s", d.Kind, d.Object)
	switch {
	case d.Operation == "DELETE":
		what = "the deletion of " + what
	case d.Stored != "":
		what = fmt.Sprintf("the update of %.300s to %s", d.Stored, what)
	}
	if len(d.Fields) > 0 {
		return fmt.Sprintf("%s: %s gets %s: %s, and got %s", d.Change, what, d.Fields[0].Field, d.Fields[0].Present, d.Fields[0].Earlier)
	}
	return fmt.Sprintf("%s: %s; before: %s; now: %s", d.Change, what, d.Earlier, d.Present)
}
