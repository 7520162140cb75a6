package checks

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/pkg/assert"
)

// The labels that a neighbour's pod has if its author kept the scaffold's.
var decoyLabels = map[string]string{
	"control-plane":                "controller-manager",
	"app.kubernetes.io/component":  "manager",
	"app.kubernetes.io/managed-by": "kustomize",
	"app.kubernetes.io/name":       "another-operator",
}

var serviceSelectsOwnPods = &Check{
	ID: "service-selects-own-pods", Level: Recommended, Effect: Disrupts, Needs: working,
	Holds:      "A decoy pod with the usual scaffold labels would get no traffic.",
	How:        "Matches each Service's selector against such a pod's labels. Kubernetes chooses endpoints by that match alone, so no pod is started.",
	Why:        "Operators share namespaces, under OLM most of all. A neighbour's pod answers with the wrong certificate, or not at all.",
	InTheField: "The selector is just control-plane: controller-manager.",
	Remedy:     "Add a label that only this operator has, such as app.kubernetes.io/name, to the selector. Under OLM, add it to the Deployment's.",
	Run: func(_ context.Context, t *Trial) (string, error) {
		for _, backend := range t.Start.Backends {
			if err := assert.ServiceIgnores(backend.Service, decoyLabels); err != nil {
				return "", fmt.Errorf("%s: %w", backend, err)
			}
			t.Notef("%s selects %s", backend, labels.Set(backend.Service.Spec.Selector))
		}
		return "a neighbour's pod would not be selected", nil
	},
}
