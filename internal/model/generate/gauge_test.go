package generate

import (
	"fmt"
	"testing"
)

func TestAGaugeGoesPastTheSchemasLimit(t *testing.T) {
	for name, test := range map[string]struct {
		field  *Schema
		value  any
		marks  string
		atFive any
	}{
		"a number":         {&Schema{Type: "integer"}, int64(3), "[-100000 0 1 3 100000]", int64(5)},
		"a large maximum":  {&Schema{Type: "integer", Maximum: new(1e6)}, int64(1), "[-100000 0 1 1000001]", int64(5)},
		"that of its type": {&Schema{Type: "integer", Maximum: new(2147483647.0)}, int64(1), "[-100000 0 1 100000]", int64(5)},
		"a text":           {&Schema{Type: "string"}, "äb", "[1 2 1100]", "äbaaa"},
		"an amount":        {&Schema{Type: "string"}, "2Gi", "[0 1 2048 102400000]", "5Mi"},
		"a list":           {&Schema{Type: "array", MaxItems: new(100)}, []any{int64(7)}, "[1 101]", []any{int64(7), int64(8), int64(9), int64(10), int64(11)}},
	} {
		gauge := GaugeOf(&Schema{Properties: map[string]*Schema{"field": test.field}}, map[string]any{"field": test.value}, Path{"field"})
		if got := gauge.At(5)["field"]; fmt.Sprint(gauge.Marks) != test.marks || !same(got, test.atFive) {
			t.Errorf("%s: got %v and %v", name, gauge.Marks, got)
		}
	}
}

func TestAnAddressIsNeverMadeLonger(t *testing.T) {
	for field, value := range map[string]string{"host": "hookproof.invalid", "target": "https://hookproof.invalid"} {
		if gauge := GaugeOf(&Schema{}, map[string]any{field: value}, Path{field}); gauge != nil {
			t.Errorf("%s: got %v", field, gauge.At(30))
		}
	}
}
