package webhookcert

import (
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
)

func TestAnEntrySpellsOutTheDefaultOfItsRule(t *testing.T) {
	if got := (Hook{}).Entry("system", "webhook").Rules[0].Scope; got == nil || *got != admissionv1.AllScopes {
		t.Errorf("the scope is %v", got)
	}
}
