package checks

import (
	"context"
	"errors"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var uninstallClean = &check.Check{
	ID: "uninstall-clean", Level: check.Required, Effect: check.Disrupts, StepsSince: 3, Needs: working, NeedsWebhook: true,
	Holds:      "After an uninstall no webhook entry is left pointing at a missing Service, and the namespace can be deleted.",
	How:        "Uninstalls as a user would, waits for the pods to end, lists the entries that remain, and deletes the namespace, unless that was there before the install. The conversion entry of a CRD that a chart keeps on purpose only warns.",
	Why:        "An entry that outlives its Service refuses everything that it matches, often with the operator's name nowhere in sight.",
	InTheField: "The operator registered a configuration that the chart does not know of. A clean-up hook removes it, and the pod, still running, puts it back.",
	Remedy:     "Make a cluster-scoped object of the release, such as its ClusterRole, the owner of what the operator registers.",
	Skip:       unlessInstalls,
	Steps: []check.Step{
		{Name: "entries", Run: leavesNoEntry},
		{Name: "kept-crds", Revision: 3, Recommended: true, Run: leavesNoKeptConversion},
	},
}

func leavesNoEntry(ctx context.Context, t *check.T) (string, error) {
	kept, err := uninstall(ctx, t)
	if err != nil {
		return "", err
	}
	t.Feed(ctx, "uninstall-clean/kept-crds", func(context.Context, *check.T) (string, error) { return noKeptConversion(kept) })
	message := "no entry is left"
	if len(kept) > 0 {
		message += " but in the CRDs that the chart keeps"
	}
	err = t.Extras().DeleteNamespace(ctx)
	if errors.Is(err, check.ErrBorrowedNamespace) {
		return message + "; the namespace " + t.Facts().Namespace + " was there before the install, and stays", nil
	}
	return message + ", and the namespace is gone", err
}

func leavesNoKeptConversion(ctx context.Context, t *check.T) (string, error) {
	if len(keptByChart(t.Facts(), t.Start.Entries)) == 0 {
		return noKeptConversion(nil)
	}
	if _, err := t.Act(ctx, check.Uninstall{}); err != nil {
		return "", check.NotRun("the uninstall failed: " + err.Error())
	}
	left, err := t.Observe(ctx)
	if err != nil {
		return "", err
	}
	return noKeptConversion(keptByChart(t.Facts(), left.Entries))
}

func noKeptConversion(kept webhooks.Entries) (string, error) {
	if len(kept) == 0 {
		return "no CRD that a chart keeps calls a webhook", nil
	}
	err := assert.Wanted("the kept objects to stay readable", "the CRD %s, which the chart keeps, still converting through the removed Service; "+
		"a request that needs a conversion fails until the operator is back, which can hold up a namespace's deletion", kept[0].Name)
	return "", remedy.With(err, "Keep the CRD, and tell users to delete its objects before they uninstall for good, or to install again to reach them. Then waive uninstall-clean/kept-crds.")
}

// keptByChart picks the conversion entries of the chart's CRDs that are not being deleted. Helm leaves
// a CRD only on purpose: for helm.sh/resource-policy, or since it is in the folder crds.
func keptByChart(facts check.Facts, entries webhooks.Entries) webhooks.Entries {
	return entries.InUse().OfType(webhooks.Conversion).Where(func(entry webhooks.Entry) bool {
		return facts.IsChart && !entry.Ending && objects.Has(facts.Shipped, entry.HolderKind(), entry.Holder.Name)
	})
}

// uninstall returns once no entry is left but those that the chart keeps.
func uninstall(ctx context.Context, t *check.T) (kept webhooks.Entries, err error) {
	if _, err := t.Act(ctx, check.Uninstall{}); err != nil {
		return nil, err
	}
	wait := noEntries
	wait.Until = []webhooks.Rule{func(snapshot *webhooks.Snapshot) error {
		kept = keptByChart(t.Facts(), snapshot.Entries)
		admission := snapshot.Entries.OfType(webhooks.Validating, webhooks.Mutating)
		if err := webhooks.NoEntries(&webhooks.Snapshot{Entries: admission}); err != nil {
			return err
		}
		others := snapshot.Entries.Where(func(entry webhooks.Entry) bool { return !kept.HasName(entry.Name) })
		return remedy.With(webhooks.NoEntries(&webhooks.Snapshot{Entries: others}),
			"Take the conversion webhook out of the CRD when the operator is uninstalled. Do not have the CRD deleted for that, since its objects would go with it.")
	}}
	_, err = t.Await(ctx, wait)
	return kept, err
}

// noEntries gives the garbage collector time to take what has an owner.
var noEntries = check.Wait{For: "the webhooks to be removed", Until: []webhooks.Rule{webhooks.NoEntries}}
