package owners

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// shipsAService is an install path that can only be read.
type shipsAService struct{ install.Path }

func (shipsAService) Describe() install.Description {
	return install.Description{Namespace: checktest.Namespace}
}

func (shipsAService) Objects() ([]*unstructured.Unstructured, error) {
	return []*unstructured.Unstructured{{Object: map[string]any{"kind": "Service", "metadata": map[string]any{"name": "webhook"}}}}, nil
}

func TestTheUserKeepsTheirCAThroughAnUpgradeAndNoFurther(t *testing.T) {
	f := newFixture(t, keyNowhere)
	f.env.Path = shipsAService{}
	newSet := func() *Set {
		set, err := NewSet(scenario.Certificates{Owner: "user", Secret: "mine"}, false)
		f.must(err)
		return set
	}
	prepare := func(set *Set) string {
		f.must(set.Declared.Prepare(t.Context(), f.env))
		return string(f.secret("mine").Data["ca.crt"])
	}
	earlier, present := newSet(), newSet()
	first := prepare(earlier)
	present.UpgradeFrom(earlier)
	if first == "" || prepare(present) != first {
		t.Error("the upgrade changed the CA")
	}
	if prepare(present) == first {
		t.Error("the next install has the same CA")
	}
}
