package certs

import (
	"reflect"
	"testing"

	"github.com/hookproof/hookproof/pkg/scenario"
)

func TestTheTriggerThatWorkedIsTriedFirst(t *testing.T) {
	age, restart, empty := scenario.Trigger{Secret: "age"}, scenario.Trigger{Secret: "age", Restart: true}, scenario.Trigger{Secret: "empty"}
	all := []scenario.Trigger{age, restart, empty}
	memory := Memory(t.TempDir())
	memory.remember("pair", restart)
	if got, skipsSome := memory.recall("pair", all); !skipsSome || !reflect.DeepEqual(got, []scenario.Trigger{restart, age, empty}) {
		t.Errorf("got %v", got)
	}
	if got, skipsSome := memory.recall("other", all); skipsSome || !reflect.DeepEqual(got, all) {
		t.Errorf("for another Secret, got %v", got)
	}
}
