package checks

import (
	"context"
	"errors"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

var uninstallClean = &check.Check{
	ID: "uninstall-clean", Level: check.Required, Effect: check.Disrupts, Needs: working,
	Holds:      "After an uninstall no webhook entry is left pointing at a missing Service, and the namespace can be deleted.",
	How:        "Uninstalls as a user would, waits for the pods to end, lists the entries that remain, and deletes the namespace, unless that was there before the install.",
	Why:        "An entry that outlives its Service refuses everything that it matches, often with the operator's name nowhere in sight.",
	InTheField: "The operator registered a configuration that the chart does not know of. A clean-up hook removes it, and the pod, still running, puts it back.",
	Remedy:     "Make a cluster-scoped object of the release, such as its ClusterRole, the owner of what the operator registers.",
	Skip:       unlessInstalls,
	Run: func(ctx context.Context, t *check.T) (string, error) {
		if _, err := t.Act(ctx, check.Uninstall{}); err != nil {
			return "", err
		}
		if _, err := t.Await(ctx, noEntries); err != nil {
			return "", err
		}
		err := t.Extras().DeleteNamespace(ctx)
		if errors.Is(err, check.ErrBorrowedNamespace) {
			return "no entry is left; the namespace " + t.Facts().Namespace + " was there before the install, and stays", nil
		}
		return "no entry is left, and the namespace is gone", err
	},
}

// noEntries gives the garbage collector time to take what has an owner.
var noEntries = check.Wait{For: "the webhooks to be removed", Until: []webhooks.Rule{webhooks.NoEntries}}
