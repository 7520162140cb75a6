package checks

import (
	"context"
	"errors"

	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/assert"
)

var uninstallClean = &Check{
	ID: "uninstall-clean", Level: Required, Effect: Disrupts, Needs: working,
	Holds:      "After an uninstall no webhook entry is left pointing at a missing Service, and the namespace can be deleted.",
	How:        "Uninstalls as a user would, waits for the pods to end, lists the entries that remain, and deletes the namespace.",
	Why:        "An entry that outlives its Service refuses everything that it matches, often with the operator's name nowhere in sight.",
	InTheField: "The operator registered a configuration that the chart does not know of. A clean-up hook removes it, and the pod, still running, puts it back.",
	Remedy:     "Make a cluster-scoped object of the release, such as its ClusterRole, the owner of what the operator registers.",
	Skip:       unlessPath(install.Installs),
	Run: func(ctx context.Context, t *Trial) (string, error) {
		if err := t.Uninstall(ctx); err != nil {
			return "", err
		}
		if err := awaitNoEntries(ctx, t); err != nil {
			return "", err
		}
		err := t.Kube.DeleteAndWait(ctx, t.Timeouts().Install, objects.Ref{Resource: objects.Namespaces, Name: t.Path.Describe().Namespace})
		if stuck := (kube.StillThere{}); errors.As(err, &stuck) {
			err = assert.Wanted("the namespace to be deleted", "that %v", stuck)
		}
		return "no entry is left, and the namespace is gone", err
	},
}

// awaitNoEntries gives the garbage collector time to take what has an owner.
func awaitNoEntries(ctx context.Context, t *Trial) error {
	_, err := t.Await(ctx, "the webhooks to be removed", t.Timeouts().Converge, func(_ context.Context, snapshot *probe.Snapshot) error {
		for _, entry := range snapshot.Entries {
			if !entry.Unused {
				return assert.Wanted("no webhook entry", "%s left behind in %s", entry, entry.Holder)
			}
		}
		return nil
	})
	return err
}
