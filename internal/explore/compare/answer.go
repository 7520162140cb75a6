package compare

import (
	"regexp"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
)

// answer is an outcome whose object is kept as JSON, since there are thousands.
type answer struct {
	cases.Outcome
	stored []byte
}

// tokenVolume is the name that the API server makes up for the volume of each pod's token.
var tokenVolume = regexp.MustCompile(`"kube-api-access-[a-z0-9]{5}"`)

func answerOf(outcome cases.Outcome) answer {
	a := answer{Outcome: outcome}
	if outcome.Object != nil {
		text, _ := json.Marshal(generate.Recreatable(outcome.Object)) // it came from JSON
		a.stored, a.Object = tokenVolume.ReplaceAll(text, []byte(`"kube-api-access-token"`)), nil
	}
	return a
}

func (a answer) accepted() bool { return a.Verdict == cases.Accepted }

// getsIn also holds where an entry that fails open has failed, since the user's request then succeeds.
func (a answer) getsIn() bool { return a.accepted() || a.Hidden }

// isSilent holds for an answer that says nothing of the release's rules.
func (a answer) isSilent() bool { return a.Verdict == "" || a.HasUnknownField() || a.LacksBase() }

// object is nil unless the release would store one.
func (a answer) object() (object map[string]any) {
	_ = json.Unmarshal(a.stored, &object) // it is JSON, or nothing
	return object
}

// whole is the outcome with its object.
func (a answer) whole() cases.Outcome {
	outcome := a.Outcome
	outcome.Object = a.object()
	return outcome
}
