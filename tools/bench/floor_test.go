package main

import (
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/model/cases"
)

func TestTheFloorSendsTheFirstValidCase(t *testing.T) {
	denied, valid := &cases.Case{Expect: cases.Denied}, &cases.Case{Expect: cases.Accepted}
	if got, err := firstValid([]*cases.Case{denied, valid}); err != nil || got != valid {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestWithNoValidCaseTheFloorStartsNoCluster(t *testing.T) {
	t.Setenv("PATH", "") // so a search for an engine would give another error
	if _, err := timeFloor(t.Context(), &suite.Plan{}); err == nil || !strings.Contains(err.Error(), "needs a valid object") {
		t.Errorf("got %v", err)
	}
}
