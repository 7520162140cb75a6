package operator

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/owners"
	"github.com/hookproof/hookproof/internal/webhooks"
)

// env is the operator as its certificates' owners see it.
func (o *Operator) env() owners.Env {
	return owners.Env{
		Kube:     o.client,
		Path:     o.release.path,
		Dir:      filepath.Dir(o.definition.Scenario.File()),
		Converge: o.timeouts().Converge,
		Restart:  o.restart,
		Edits:    o.definition.Edits,
		Await: func(ctx context.Context, what string, holds webhooks.Rule) error {
			_, err := o.Await(ctx, check.Wait{For: what, Until: []webhooks.Rule{holds}})
			return err
		},
	}
}

func (o *Operator) renew(ctx context.Context, action check.Renew, record *check.Record) error {
	o.readiness.Drain() // so that no handshake straddles the renewal
	// One restart serves all Secrets, and comes once they have all been changed.
	env, needsRestart := o.env(), false
	env.Restart = func(context.Context) error {
		needsRestart = true
		return nil
	}
	record.Renewals = map[objects.Ref]webhooks.Renewal{}
	for _, backend := range record.Start.BySecret() {
		if backend.Owner.Lacks[webhooks.RenewsOnRequest] != "" {
			continue
		}
		var renewal webhooks.Renewal
		var err error
		if seeker, triggers := o.triggersToTry(backend); len(triggers) > 0 {
			renewal, err = o.seekTrigger(ctx, seeker, triggers, backend, action.NewCA)
		} else {
			renewal, err = o.release.owners.Of(backend).Renew(ctx, env, backend, action.NewCA)
			if err == nil && len(renewal.Planted) > 0 {
				err = o.wakeKeeper(ctx, backend)
			}
		}
		if err != nil {
			return err
		}
		record.Renewals[backend.SecretRef()] = renewal
	}
	if needsRestart {
		return o.restart(ctx)
	}
	return nil
}

func (o *Operator) expire(ctx context.Context, action check.Expire, record *check.Record) error {
	for _, backend := range action.Backends {
		backdated, err := o.release.owners.Of(backend).Expire(ctx, o.env(), backend, action.CA)
		if err != nil {
			return err
		}
		record.Backdated = append(record.Backdated, backdated...)
	}
	return nil
}

func (o *Operator) supply(ctx context.Context, action check.Supply) error {
	user, supplies := o.release.owners.Declared.(owners.Supplier)
	if !supplies {
		return errors.New("the scenario's owner is not the user")
	}
	return user.Supply(ctx, o.env(), action.Expiring)
}
