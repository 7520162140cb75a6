package explore_test

import (
	"errors"
	"testing"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/cases"
)

// gentle has no cases, two versions of its kind, and a validator that counts its calls.
func gentle(t *testing.T, answer cases.Outcome) (o *checktest.Operator, calls *int) {
	o, calls = checktest.New(t), new(int)
	o.Known.ReadOnly, o.Known.Cases = true, nil
	o.Kinds = append(o.Kinds, checktest.Kind("v2"))
	o.Entries[0].Rules[0].APIVersions = []string{"*"}
	o.Validate = func(checktest.Review) cases.Outcome {
		*calls++
		return answer
	}
	return o, calls
}

func TestAGentleExplorerSendsOnePlainObjectForEachEntry(t *testing.T) {
	for _, answer := range []cases.Outcome{{}, {Verdict: cases.Denied, Message: "spec.size: Required value"}} {
		o, calls := gentle(t, answer)
		specimens, err := o.Explorer().Specimens(t.Context())
		if err != nil || len(specimens) != 1 {
			t.Fatalf("got %d specimens, and %v", len(specimens), err)
		}
		if _, err := o.Explorer().Explore(t.Context()); !errors.Is(err, explore.ErrNoVariations) || *calls != 1 {
			t.Errorf("after %v: got %d calls, and %v", answer, *calls, err)
		}
	}
}

func TestAGentleExplorerGeneratesNothingWhereThereIsACase(t *testing.T) {
	o, calls := gentle(t, cases.Outcome{})
	o.Known.Cases = []*cases.Case{checktest.Case("valid", cases.Accepted)}
	specimens, err := o.Explorer().Specimens(t.Context())
	if err != nil || len(specimens) != 1 || !specimens[0].FromCases || *calls != 1 {
		t.Errorf("got %d specimens, %d calls, and %v", len(specimens), *calls, err)
	}
}

func TestAGentleExplorerNeverRepeatsWhatMayHaveCrashedAHandler(t *testing.T) {
	o, calls := gentle(t, cases.Outcome{Verdict: cases.CallFailed, Message: `Post "https://webhook": EOF`})
	for range 2 {
		if _, err := o.Explorer().Specimens(t.Context()); !errors.As(err, &explore.Harm{}) || *calls != 1 {
			t.Errorf("got %d calls, and %v", *calls, err)
		}
	}
}
