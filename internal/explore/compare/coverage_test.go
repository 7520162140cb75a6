package compare

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/model/generate"
)

func TestAKindThatAHandlerSeesMustBeCompared(t *testing.T) {
	kind := func(name, version string) *explore.Kind {
		return &explore.Kind{GroupVersionKind: schema.GroupVersionKind{Version: version, Kind: name}, Custom: name != "Pod", Schema: &generate.Schema{}}
	}
	widget, oldWidget, gadget, pod, config := kind("Widget", "v2"), kind("Widget", "v1"), kind("Gadget", "v1"), kind("Pod", "v1"), kind("Config", "v1")
	for name, example := range map[string]struct {
		watched  []*explore.Kind
		accepted *explore.Kind
		lacking  string
	}{
		"only a kind that no handler sees": {[]*explore.Kind{widget}, config, "Widget"},
		"no pod, and nothing else":         {[]*explore.Kind{pod}, config, "Pod"},
		"no pod, but its own kind":         {[]*explore.Kind{pod, widget}, widget, ""},
		"one of its two kinds":             {[]*explore.Kind{gadget, widget}, widget, "Gadget"},
		"one of two versions":              {[]*explore.Kind{oldWidget, widget}, widget, ""},
	} {
		each := traits{kinds: append([]*explore.Kind{config}, example.watched...), watched: example.watched}
		coverage := Coverage{accepted: map[string]bool{example.accepted.String(): true}}
		if coverage.describeKinds(pair{earlier: each, present: each}); coverage.lacking != example.lacking {
			t.Errorf("%s: got %q", name, coverage.lacking)
		}
	}
}
