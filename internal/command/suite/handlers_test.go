package suite

import (
	"testing"

	"github.com/hookproof/hookproof/internal/testing/testcluster"
	"github.com/hookproof/hookproof/pkg/report"
)

func TestAFaultyMutatorOrConverterFailsOnlyItsCheck(t *testing.T) {
	t.Parallel()
	ids := []string{"mutation-idempotent", "mutation-keeps-fields", "conversion-round-trips"}
	for failing, test := range map[string]struct {
		operator testcluster.Operator
		field    string
	}{
		"mutation-idempotent":    {testcluster.Operator{MutatesEachTime: true}, "spec.colour"},
		"mutation-keeps-fields":  {testcluster.Operator{MutationDropsNote: true}, "spec.note"},
		"conversion-round-trips": {testcluster.Operator{ConversionDropsNote: true}, "spec.note"},
	} {
		t.Run(failing, func(t *testing.T) {
			t.Parallel()
			options := only(ids...)
			options.Disrupt = true
			f := setUp{operator: test.operator, edits: testcluster.WithAllHandlers, options: options}.run(t)
			f.exits(ExitFailed)
			for _, id := range ids {
				if id == failing {
					f.says(id, report.Fail, test.field)
				} else {
					f.says(id, report.Pass, "")
				}
			}
		})
	}
}
