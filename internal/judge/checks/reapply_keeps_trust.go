package checks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var reapplyKeepsTrust = &check.Check{
	ID: "reapply-keeps-trust", Level: check.Required, Effect: check.Disrupts, GuardsEntries: true, Needs: working,
	Holds:      "Applying the same release again succeeds, with no field conflict and no entry or rule lost, and admission works.",
	How:        "Runs `helm upgrade`, a server-side apply without force, or applies the Subscription again. A pod that stays must still be trusted with the leaf that it had. Where Helm 4 meets a field conflict, it then forces the upgrade as Flux does, and says what that did to admission.",
	Why:        "GitOps tools apply all day long. A certificate that something on the cluster makes is safest, since no render can replace it.",
	InTheField: "The manifests hold an empty or placeholder caBundle that wipes or fights the injected one, or a Secret with empty keys that the operator fills. A chart makes a new CA at each render, and the pods keep the old leaf.",
	Remedy:     "Leave fields that are filled at run time out of the manifests, and make no new certificate where a valid one exists.",
	Skip:       unlessInstalls,
	Run: func(ctx context.Context, t *check.T) (string, error) {
		err := reapplying.feeding(ctx, t)
		return "the release applied again, no entry or rule was lost, and " + works(t), err
	},
}

var reapplying = changeover{
	step: "reapply", what: "the re-apply", reach: reachInstall,
	apply: func(ctx context.Context, t *check.T, _ *webhooks.Snapshot) error {
		return reapply(ctx, t)
	},
}

// reachInstall gives a check that starts from a cleared cluster the present release.
func reachInstall(ctx context.Context, t *check.T) (*webhooks.Snapshot, error) {
	if t.Start != nil {
		return t.Start, nil
	}
	record, err := t.Act(ctx, check.Install{Again: true})
	if err == nil {
		record, err = t.Act(ctx, check.Settle{})
	}
	if err != nil {
		return nil, check.NotRun("there is no healthy install to apply again: " + err.Error())
	}
	t.Start = record.End
	return t.Start, nil
}

// reapply fails over a field conflict, and adds what that conflict does to the users of Flux, who never see it.
func reapply(ctx context.Context, t *check.T) error {
	err := applyAgain(ctx, t, check.Reapply, "the re-apply")
	var conflict *assert.Mismatch
	if !t.Facts().IsChart || !errors.As(err, new(webhooks.FieldConflict)) || !errors.As(err, &conflict) {
		return err
	}
	var outcome string
	switch forced := applyAgain(ctx, t, check.Force, "the forced re-apply"); {
	case forced == nil:
		outcome = "it overwrote the field, and admission worked afterwards"
	case errors.As(forced, new(*assert.Mismatch)):
		outcome = "it failed too: " + forced.Error()
	default:
		outcome = "it could not be judged: " + forced.Error()
	}
	return remedy.With(assert.Wanted(conflict.Wanted, "%s; forced as by Flux, %s", conflict.Found, outcome), remedy.Of(err))
}

// applyAgain holds if the pods that stay are trusted throughout, and admission works afterwards.
func applyAgain(ctx context.Context, t *check.T, action check.Action, what string) error {
	record, err := t.Act(ctx, action)
	if err != nil {
		return err
	}
	// Judged before any mount is refreshed: left alone, such a pod would be refused for a minute or more.
	if err := webhooks.OldLeavesTrusted(t.Start, record.End); err != nil && leafChanged(t.Start, record.End) {
		return fmt.Errorf("%s made a new certificate: %w", what, err)
	}
	_, err = t.Await(ctx, check.Wait{For: "admission to work after " + what, State: check.Proven})
	return err
}

func leafChanged(before, after *webhooks.Snapshot) bool {
	return !slices.EqualFunc(before.Backends, after.Backends, func(a, b *webhooks.Backend) bool {
		return bytes.Equal(a.Stored(a.Keys.Cert), b.Stored(b.Keys.Cert))
	})
}
