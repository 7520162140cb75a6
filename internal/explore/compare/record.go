package compare

import (
	"context"
	"slices"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
)

// Record has the earlier release's answers, and outlasts its install.
type Record struct {
	earlier            traits
	creations, updates []*probe
	coverage           Coverage
}

// NewRecord sends the probes to the earlier release as creations, and then as updates of what that release would store.
func NewRecord(ctx context.Context, earlier *Release, probes *Probes) (*Record, error) {
	r := &Record{earlier: earlier.traits}
	r.creations = lists.Where(probes.creations, func(p *probe) bool { return earlier.serves(p.specimen.Kind) })
	if err := record(ctx, earlier, r.creations); err != nil {
		return nil, err
	}
	r.updates = updatesOf(r.creations, probes.updates)
	if err := record(ctx, earlier, r.updates); err != nil {
		return nil, err
	}
	r.coverage.IsCutShort = probes.isCutShort || earlier.isLost()
	r.coverage.IsOutOfTime = probes.isOutOfTime
	return r, nil
}

func record(ctx context.Context, earlier *Release, probes []*probe) error {
	return earlier.search(ctx, casesOf(probes), func(i int, outcome cases.Outcome) { probes[i].earlier = answerOf(outcome) })
}

// Compare sends the present release all that the earlier one has answered.
func (r *Record) Compare(ctx context.Context, present *Release) (*Suspects, error) {
	s := &Suspects{pair: pair{r.earlier, present.traits, &rules{}}, bySign: map[sign][]*suspect{}, Coverage: r.coverage}
	ask := func(probes []*probe) error {
		probes = lists.Where(probes, func(p *probe) bool { return present.serves(p.specimen.Kind) && !p.earlier.isSilent() })
		return present.search(ctx, casesOf(probes), func(i int, outcome cases.Outcome) {
			p, now := probes[i], answerOf(outcome)
			p.hasOtherVerdict = p.earlier.getsIn() != now.getsIn()
			s.Coverage.count(p, now)
			s.add(s.suspect(p, now))
		})
	}
	if err := ask(r.creations); err != nil {
		return nil, err
	}
	// What is wrong with an object that is newly denied would show again in each of its updates.
	if err := ask(slices.DeleteFunc(slices.Clone(r.updates), func(p *probe) bool { return p.parent.hasOtherVerdict })); err != nil {
		return nil, err
	}
	s.Coverage.IsCutShort = s.Coverage.IsCutShort || present.isLost()
	s.Coverage.describeKinds(s.pair)
	return s, nil
}
