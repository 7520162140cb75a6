package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
)

const (
	// maxSigns bounds the differences that are looked into.
	maxSigns = 200
	// perSign suspects are kept of each. The direct line does not know which objects of a built-in kind are valid, so those need more.
	perSign            = 2
	perUnvalidatedSign = 8
	// calls is how often the API server is asked, to find the values that vary.
	calls = 3
)

// suspect is a probe whose answers differed.
type suspect struct {
	*probe
	finding
	present answer
	size    int
	// byEarlier and byPresent are the API server's answers.
	byEarlier, byPresent []answer
}

// Suspects are the differences that the search has seen, each with the smallest objects that showed it.
type Suspects struct {
	Coverage Coverage

	pair
	// hasMore is set if there were more than could be looked into.
	hasMore bool
	// lostEarlier and lostPresent are set if that release's handler went down while it was asked to confirm.
	lostEarlier, lostPresent bool
	signs                    []sign
	bySign                   map[sign][]*suspect
}

func (p pair) suspect(sent *probe, present answer) *suspect {
	found := &suspect{probe: sent, present: present, finding: p.judge(sent, []answer{sent.earlier}, []answer{present})}
	if len(found.signs) > 0 {
		text, _ := json.Marshal(sent.Object.Object) // it came from JSON
		found.size = len(text)
	}
	return found
}

// isPlainer orders suspects: a creation before an update, one complaint before several, and then the smaller.
func isPlainer(a, b *suspect) int {
	rank := func(s *suspect) (rank int) {
		if s.Base != nil {
			rank = 2
		}
		if s.fields == nil && len(s.signs) > 1 {
			rank++
		}
		return rank
	}
	return cmp.Or(rank(a)-rank(b), a.size-b.size)
}

func (s *suspect) meant() []sign { return s.finding.meant(s.stated, s.earlier, s.present) }

// add keeps a suspect under each of its signs, if it is among the plainest or a case expects it.
func (s *Suspects) add(added *suspect) {
	limit := perSign
	if added.present.Unvalidated || added.earlier.Unvalidated {
		limit = perUnvalidatedSign
	}
	for _, shown := range added.signs {
		if s.bySign[shown] == nil && len(s.signs) == maxSigns {
			s.hasMore = true
			continue
		}
		s.signs = lists.With(s.signs, shown)
		known := lists.With(s.bySign[shown], added)
		slices.SortStableFunc(known, isPlainer)
		kept := known[:min(len(known), limit):min(len(known), limit)]
		if meant := lists.First(known, func(other *suspect) bool { return slices.Contains(other.meant(), shown) }); meant != nil {
			kept = lists.With(kept, meant)
		}
		s.bySign[shown] = kept
	}
}

func (s *Suspects) all() (all []*suspect) {
	for _, shown := range s.signs {
		all = lists.With(all, s.bySign[shown]...)
	}
	return all
}

// WhyIncomplete says why there may be differences beyond those that were found, or nothing.
func (s *Suspects) WhyIncomplete() string {
	switch {
	case len(s.Coverage.Kinds) == 0:
		return "neither release accepted any object; list a valid sample under `cases`"
	case s.Coverage.IsCutShort, s.lostEarlier, s.lostPresent:
		return "a handler hung or went down, so not all objects were sent; survives-variations names the object"
	case s.Coverage.lacking != "":
		return "neither release accepted any " + s.Coverage.lacking + "; list a valid sample under `cases`"
	case s.Coverage.unjudged > 0:
		return "the present release fails on some objects, and failurePolicy Ignore hides that; survives-variations names one"
	case s.hasMore:
		return fmt.Sprintf("only the first %d changed rules and fields were looked into", maxSigns)
	}
	return ""
}

// ConfirmPresent sends the suspects through the API server.
func (s *Suspects) ConfirmPresent(ctx context.Context, present *Release) error {
	err := confirm(ctx, present, s.all(), func(one *suspect, got answer) { one.byPresent = append(one.byPresent, got) })
	s.lostPresent = present.isLost()
	return err
}

// ConfirmEarlier does the same for the earlier release, which may have been installed anew.
func (s *Suspects) ConfirmEarlier(ctx context.Context, earlier *Release) error {
	err := confirm(ctx, earlier, s.all(), func(one *suspect, got answer) { one.byEarlier = append(one.byEarlier, got) })
	s.lostEarlier = earlier.isLost()
	return err
}

// confirm asks again for the objects that are mutated differently. It lets a second pass before the last call, so that a time differs too.
func confirm(ctx context.Context, release *Release, suspects []*suspect, take func(*suspect, answer)) error {
	for call := 1; call <= calls && len(suspects) > 0; call++ {
		if call == calls {
			if err := await.Pause(ctx, time.Second); err != nil {
				return err
			}
		}
		trials := explore.TrialsOf(lists.Map(suspects, func(one *suspect) *cases.Case { return one.Case }))
		if err := release.sendToServer(ctx, trials); err != nil {
			return err
		}
		for i, trial := range trials {
			take(suspects[i], answerOf(trial.Outcome))
		}
		suspects = lists.Where(suspects, func(one *suspect) bool { return one.fields != nil })
	}
	return nil
}
