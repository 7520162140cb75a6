package gate

import (
	"testing"

	"github.com/hookproof/hookproof/pkg/report"
)

func TestAPolicyCanDemandAShareOfTheFields(t *testing.T) {
	for name, test := range map[string]struct {
		reach   *report.Reach
		refused bool
	}{
		"just enough of its own": {&report.Reach{Fields: 900, FieldsReached: 100, OwnFields: 10, OwnFieldsReached: 9}, false},
		"too few of its own":     {&report.Reach{Fields: 900, FieldsReached: 898, OwnFields: 10, OwnFieldsReached: 8}, true},
		"none of its own":        {&report.Reach{Fields: 900, FieldsReached: 809}, true},
		"nothing generated":      {nil, true},
	} {
		d := &Decision{Terms: Terms{Policy: &Policy{MinReach: 90}}}
		d.judgeReach(&Cell{Report: &report.Report{}, Reach: test.reach})
		if refused := len(d.Reasons) == 1 && d.Reasons[0].Code == TooLittleReached; refused != test.refused {
			t.Errorf("%s: got %v", name, d.Reasons)
		}
	}
}
