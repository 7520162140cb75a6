package explore

import (
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

func TestAKindThatAPolicyMatchesHasNoDirectLine(t *testing.T) {
	line, server := &way{}, &way{}
	explorer, _ := between(line, server)
	policy := webhooks.Entry{Policy: &webhooks.Policy{Kind: webhooks.ValidatingPolicyKind}}
	policy.Name = "rules"
	// The policy selects the same kind in another namespace, where no object was accepted.
	explorer.specimens = append(explorer.specimens, &Specimen{Target: Target{Kind: explorer.specimens[0].Kind, Entries: webhooks.Entries{policy}}})
	if _, err := explorer.Searcher(t.Context()).Admit(t.Context(), cases.Request{Case: named("a")}); err != nil {
		t.Fatal(err)
	}
	why := strings.Join(explorer.WhyIndirect(), "\n")
	if len(line.names) > 0 || len(server.names) != 1 || explorer.IsDirect() || !strings.Contains(why, "validating policy rules") {
		t.Errorf("the line got %q and the API server %q: %s", line.names, server.names, why)
	}
}
