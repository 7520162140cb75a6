package checks

import (
	"context"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

var serviceSelectsOwnPods = &check.Check{
	ID: "service-selects-own-pods", Level: check.Recommended, Effect: check.Disrupts, Needs: working,
	Holds:      "A neighbour's pod with the usual labels would get no traffic.",
	How:        "Reads each Service's selector. It is too common if every word of its keys and values is one that any operator uses, such as controller, manager, webhook or component.",
	Why:        "Operators share namespaces, under OLM most of all. A neighbour's pod answers with the wrong certificate, or not at all.",
	InTheField: "The selector is just control-plane: controller-manager.",
	Remedy:     "Add a label that only this operator has, such as app.kubernetes.io/name, to the selector. Under OLM, add it to the Deployment's.",
	Run: func(_ context.Context, t *check.T) (string, error) {
		for _, backend := range t.Start.Backends {
			if err := webhooks.SelectsOwnPods(backend); err != nil {
				return "", err
			}
			t.Notef("%s selects %s", backend, labels.Set(backend.Service.Spec.Selector))
		}
		return "each selector has a word beyond those that any operator uses", nil
	},
}
