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

	// Fields counts those of the schema, and FieldsReached those that were in an object which the schema allowed.
	Fields        int `json:"fields"`
	FieldsReached int `json:"fieldsReached"`
}
