package lint

import (
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/judge/static"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/platform/images"
)

// chartFacts traces the objects to their templates only if a rule asks, since that may take another render.
func chartFacts(chart install.Path) static.Chart {
	trace := sync.OnceValues(chart.(install.Traceable).Origins)
	return static.Chart{
		IsClientSide: chart.Describe().HelmVersion == 3,
		TemplateOf: func(object *unstructured.Unstructured) static.Template {
			origins, err := trace()
			origin := origins.Of(object)
			return static.Template{InCRDFolder: origin.InCRDFolder, MayChange: origin.MayChange || err != nil}
		},
	}
}

// versionNotes says which Kubernetes a chart saw, if that was not the default.
func (s *Subject) versionNotes() []string {
	if !s.IsChart() || s.path.Describe().Kubernetes == images.DefaultKubernetes() {
		return nil
	}
	return []string{"the chart was rendered for Kubernetes " + s.path.Describe().Kubernetes}
}
