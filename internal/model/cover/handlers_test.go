package cover

import (
	"reflect"
	"testing"
)

func TestHandlers(t *testing.T) {
	all, ran, reached := Set{}, Set{}, Set{}
	add := func(file, function string, line int, sets ...Set) {
		for _, set := range append(sets, all) {
			set[Block{"m/" + file, function, line, 1, line + 1, 2, 2}] = true
		}
	}
	add("hook.go", "Setup", 1, ran)
	add("hook.go", "Setup", 3) // the start's own error path
	add("hook.go", "Validate", 10, ran, reached)
	add("hook.go", "Validate", 12)
	add("hook.go", "Validate", 14)
	add("hook.go", "Validate", 16, ran) // only for the controller
	add("hook.go", "neverCalled", 20)
	add("controller.go", "Reconcile", 1, ran)
	add("controller.go", "cleanUp", 9)
	add("zz_generated.deepcopy.go", "DeepCopy", 1, ran, reached)

	code := Handlers(all, ran, reached)
	want := "mode: set\nm/hook.go:10.1,11.2 2 1\nm/hook.go:12.1,13.2 2 0\nm/hook.go:14.1,15.2 2 0\nm/hook.go:20.1,21.2 2 0\n"
	if got := string(code.Profile(reached)); got != want {
		t.Errorf("the profile is\n%s", got)
	}
	if in, whole := code.Statements(reached); in != 2 || whole != 8 {
		t.Errorf("%d of %d statements", in, whole)
	}
	if gaps := code.Gaps(reached); !reflect.DeepEqual(gaps, []Gap{{"m/hook.go", 12, 15}, {"m/hook.go", 20, 21}}) {
		t.Errorf("the gaps are %v", gaps)
	}
}
