package report

// Generated is the record of the variations that were sent as creations.
type Generated struct {
	Seed    int64   `json:"seed"`
	Budget  int     `json:"budget"`
	Sent    int     `json:"sent"`
	Seconds float64 `json:"seconds"`
	// CutShort is set if they ended early, since a handler hung or went down.
	CutShort bool `json:"cutShort,omitempty"`
	// OutOfTime is set if the handlers were too slow for the whole budget.
	OutOfTime bool            `json:"outOfTime,omitempty"`
	Kinds     []GeneratedKind `json:"kinds"`
	// Direct is set if they went straight to a pod. Otherwise the entries' counts of changed objects are only lower bounds.
	Direct  bool             `json:"direct,omitempty"`
	Entries []GeneratedEntry `json:"entries,omitempty"`
	// Denials is the file, in the run's folder, that has the denied ones as cases.
	Denials string `json:"denials,omitempty"`
}

// The values of GeneratedKind.Start.
const (
	FromCases  = "cases"
	FromSchema = "schema"
	NoStart    = "none"
)

// GeneratedKind is the part of one version of one kind.
type GeneratedKind struct {
	Kind string `json:"kind"`
	// Start says where its valid objects came from. Obstacle is what the nearest attempt got, if there are none.
	Start    string `json:"start"`
	Obstacle string `json:"obstacle,omitempty"`

	Sent     int `json:"sent"`
	Accepted int `json:"accepted"`
	Denied   int `json:"denied"`  // by a webhook
	Refused  int `json:"refused"` // by the API server itself

	// Fields counts those of the schema. FieldsReached counts those that were in an accepted object, or caused a denial.
	Fields        int `json:"fields"`
	FieldsReached int `json:"fieldsReached"`
	// OwnFields and OwnFieldsReached leave out the fields of Kubernetes' types.
	OwnFields        int `json:"ownFields,omitempty"`
	OwnFieldsReached int `json:"ownFieldsReached,omitempty"`
	// NotReached lists the operator's own fields that were not reached, and EmbeddedNotReached the others.
	// A field stands for all that lie below it.
	NotReached         []string `json:"notReached,omitempty"`
	EmbeddedNotReached []string `json:"embeddedNotReached,omitempty"`
}

// GeneratedEntry counts the generated objects that one mutating or validating entry acted on.
type GeneratedEntry struct {
	Name    string `json:"name"`
	Changed int    `json:"changed"`
	Denied  int    `json:"denied"`
}

// Reach sums up how far the generated objects got.
type Reach struct {
	Fields           int              `json:"fields"`
	FieldsReached    int              `json:"fieldsReached"`
	OwnFields        int              `json:"ownFields"`
	OwnFieldsReached int              `json:"ownFieldsReached"`
	Entries          []GeneratedEntry `json:"entries,omitempty"`
}

// Reach adds up all kinds. It is nil for a run that generated nothing.
func (g *Generated) Reach() *Reach {
	if g == nil {
		return nil
	}
	reach := &Reach{Entries: g.Entries}
	for _, kind := range g.Kinds {
		reach.Fields += kind.Fields
		reach.FieldsReached += kind.FieldsReached
		reach.OwnFields += kind.OwnFields
		reach.OwnFieldsReached += kind.OwnFieldsReached
	}
	return reach
}
