package explore

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Explorer does each of its two stages once, when it is first asked for, so that all checks share them.
type Explorer struct {
	Cluster cases.Admitter
	Targets func(context.Context) ([]Target, error)
	// Corpus is sent after the variations. MayStore, if set, reports whether the bases of its updates may be stored.
	Corpus   []*cases.Case
	MayStore func() bool
	// Cases are the user's.
	Cases    []*cases.Case
	Settings scenario.Generate
	// Words are what the operator says. They may be nil at first, and Explore adds those of the denials.
	Words *generate.Words
	// IsGentle, if set, reports whether a crashed handler would fail other people's requests.
	IsGentle func() bool
	// IsGuest is set on somebody else's cluster, where no variation is sent.
	IsGuest bool
	// Line, if set, opens the direct line for the specimens' kinds. Its error says why there is none.
	Line func(context.Context, []*Specimen) (cases.Admitter, error)

	searcher  *searcher
	excused   time.Time
	harm      error
	specimens []*Specimen
	searched  bool
	survey    *Survey
	standIn   *cases.Case
}

// Trial is one object that was sent, and what became of it.
type Trial struct {
	Case *cases.Case
	cases.Outcome
	// Parent is what Edit was applied to. It is nil for an object that variations start from.
	Parent *Trial
	Edit   generate.Edit

	// Lost and Altered compare an accepted object with what came back.
	Lost, Altered []generate.Difference
	// Halted is set if the webhook answered nothing for a while after this object.
	Halted bool
	// IsExtra is set if it was sent only because there was time left.
	IsExtra bool

	// tags are the places of the operator's own labels and annotations that were put into it.
	tags []generate.Path
	// isRepair is set if Edit is an attempt to get an earlier edit accepted.
	isRepair bool
}

// Accepted is false for nil too.
func (t *Trial) Accepted() bool { return t != nil && t.Verdict == cases.Accepted }

// Ordinary reports whether it has only values that a user would mean to write.
func (t *Trial) Ordinary() bool {
	if t.Parent == nil {
		return true
	}
	makesRoom := t.Edit.Change == generate.Removes && !t.Parent.Accepted()
	return (t.Edit.Change == generate.Adds || t.Edit.Change == generate.Chooses || makesRoom) && len(t.tags) == len(t.Parent.tags) && t.Parent.Ordinary()
}

// IsLarge reports whether it has a number that an operator might make as many objects of.
func (t *Trial) IsLarge() bool {
	number, _ := t.Edit.Value.(int64)
	return number > 100 || t.Parent != nil && t.Parent.IsLarge()
}

func (t *Trial) String() string {
	if t.Parent == nil {
		return t.Case.String()
	}
	return "a " + t.Case.Object.GetKind() + " with " + t.Edit.String()
}

// Specimen is a target, with the objects that its variations start from.
type Specimen struct {
	Target
	// Valid are accepted: the user's cases or, failing those, one object that was made from the schema.
	Valid []*Trial
	// FromCases tells which.
	FromCases bool
	// Nearest is the best attempt, where none is valid.
	Nearest *Trial
	// Attempts are those that broke a handler during the search for a valid one.
	Attempts []*Trial
	// Variations are filled in by Explore.
	Variations []*Trial
}

// Best is the first valid object or, with none, the nearest.
func (s *Specimen) Best() *Trial {
	if len(s.Valid) > 0 {
		return s.Valid[0]
	}
	return s.Nearest
}

// Survey is the result of all variations.
type Survey struct {
	Specimens []*Specimen
	// Budget is the limit of variations, and Sent their number.
	Budget, Sent int
	// Extra counts those that were sent only because there was time left.
	Extra int
	// Direct is set if they went by the direct line.
	Direct bool
	Began  time.Time
	Took   time.Duration
	// CutShort is set if they ended early, since a handler hung or went down.
	CutShort bool
	// OutOfTime is set if the handlers were too slow for the whole budget.
	OutOfTime bool
	// Further were sent afterwards, to see an entry act that no variation had moved.
	Further []*Trial
}

// Specimens finds a valid object for each target, where it can.
func (e *Explorer) Specimens(ctx context.Context) ([]*Specimen, error) {
	if e.searched || e.harm != nil {
		return e.specimens, e.harm
	}
	targets, err := e.Targets(ctx)
	if err != nil {
		return nil, err
	}
	search := &search{cluster: e.Cluster, words: e.Words, cases: e.Cases, dead: map[string]bool{}}
	find := search.thoroughly
	if e.isGentle() {
		find = search.gently
	}
	specimens, err := find(ctx, targets)
	if errors.As(err, &Harm{}) {
		e.harm = err
	}
	if err != nil {
		return nil, err
	}
	e.specimens, e.searched = specimens, true
	return specimens, nil
}

// Explore sends the variations.
func (e *Explorer) Explore(ctx context.Context) (*Survey, error) {
	if e.survey != nil {
		return e.survey, nil
	}
	if e.isGentle() || e.IsGuest {
		return nil, ErrNoVariations
	}
	specimens, err := e.Specimens(ctx)
	if err != nil {
		return nil, err
	}
	survey, err := e.vary(ctx, specimens)
	if err != nil {
		return nil, err
	}
	if err := e.replay(ctx, survey); err != nil {
		return nil, err
	}
	e.survey, e.standIn = survey, survey.standIn()
	return survey, nil
}

// WithStandIn adds a denied variation to canaries that have no invalid one, once the variations have been sent.
func (e *Explorer) WithStandIn(canaries []*cases.Case) []*cases.Case {
	if e.standIn == nil || slices.ContainsFunc(canaries, func(c *cases.Case) bool { return c.Expect == cases.Denied }) {
		return canaries
	}
	return append(slices.Clip(canaries), e.standIn)
}

// IsStorable reports whether a generated case is of a kind that may be stored.
func (e *Explorer) IsStorable(c *cases.Case) bool {
	return slices.ContainsFunc(e.specimens, func(specimen *Specimen) bool {
		return specimen.Kind.GroupVersionKind == c.Object.GroupVersionKind() && specimen.Kind.Storable()
	})
}

// Explored returns the survey, or nil if no check has asked for one.
func (e *Explorer) Explored() *Survey { return e.survey }

// Send makes dry runs, and fills in the trials' outcomes. A call that failurePolicy Ignore hid comes back as the failure that it was.
func Send(ctx context.Context, cluster cases.Admitter, trials []*Trial) error {
	requests := lists.Map(trials, func(trial *Trial) cases.Request { return cases.Request{Case: trial.Case, Unmask: true} })
	answers, err := cluster.Admit(ctx, requests...)
	for i, answer := range answers {
		trials[i].Outcome = answer.Outcome
	}
	return err
}

// SendPatiently repeats a dry run while its call fails, within a limit, and returns the last outcome.
func SendPatiently(ctx context.Context, cluster cases.Admitter, c *cases.Case) (cases.Outcome, error) {
	answers, err := cluster.Admit(ctx, cases.Request{Case: c, Unmask: true, Patient: true})
	if err != nil {
		return cases.Outcome{}, err
	}
	return answers[0].Outcome, nil
}

// TrialsOf makes a trial of each case, which is yet to be sent.
func TrialsOf(list []*cases.Case) []*Trial {
	return lists.Map(list, func(c *cases.Case) *Trial { return &Trial{Case: c} })
}

// CasesOf lists the case of each trial.
func CasesOf(trials []*Trial) []*cases.Case {
	return lists.Map(trials, func(trial *Trial) *cases.Case { return trial.Case })
}
