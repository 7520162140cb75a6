package checks

import (
	"context"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

var serviceSelectsOwnPods = &check.Check{
	ID: "service-selects-own-pods", Level: check.Recommended, Effect: check.Disrupts, StepsSince: 3, Needs: working, NeedsWebhook: true,
	Holds:      "A neighbour's pod with the usual labels would get no traffic, nor do the pods of the package's own Jobs and hooks.",
	How:        "Reads each Service's selector. It is too common if every word of its keys and values is one that any operator uses, such as controller, manager, webhook or component. It also holds the selector and the target port against the package's Jobs, CronJobs and hook pods. The other checks leave such pods alone.",
	Why:        "Operators share namespaces, under OLM most of all. A neighbour's pod answers with the wrong certificate, or not at all.",
	InTheField: "The selector is just control-plane: controller-manager. A chart gives its hook Job the same labels as its Deployment.",
	Remedy:     "Add a label that only this operator has, such as app.kubernetes.io/name, to the Service's selector, or under OLM to the Deployment's.",
	Steps: []check.Step{
		{Name: "neighbours", Run: selectsNoNeighbour},
		{Name: "jobs", Revision: 3, Run: selectsNoJob},
	},
}

func selectsNoNeighbour(_ context.Context, t *check.T) (string, error) {
	for _, backend := range t.Start.Backends {
		if err := webhooks.SelectsOwnPods(backend); err != nil {
			return "", err
		}
		t.Notef("%s selects %s", backend, labels.Set(backend.Service.Spec.Selector))
	}
	return "each selector has a word beyond those that any operator uses", nil
}

func selectsNoJob(_ context.Context, t *check.T) (string, error) {
	facts := t.Facts()
	for _, backend := range t.Start.Backends {
		if err := webhooks.SelectsNoTask(backend, facts.Shipped, facts.Namespace); err != nil {
			return "", err
		}
	}
	if len(facts.Shipped) == 0 {
		return "there is no package in which to look for Jobs", nil
	}
	return "no selector matches the pods of the package's Jobs", nil
}
