// Package certs has the owners of an operator's certificates renew, expire and supply them.
package certs

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/operator/owners"
	"github.com/hookproof/hookproof/internal/operator/release"
)

// Certs acts on the certificates of whichever release is installed.
type Certs struct {
	*observe.Site
	Definition release.Definition
	Release    *release.Release
	Await      func(context.Context, check.Wait) (*webhooks.Snapshot, error)
	Restart    func(context.Context) error
	// Startup is how long the first install took.
	Startup time.Duration
	Memory  Memory
	// Searches say how the triggers were found, by the names of their Secrets.
	Searches map[string]webhooks.Search

	// hasRenewed is set once a renewal has converged.
	hasRenewed bool
}

// env is the operator as its certificates' owners see it.
func (c *Certs) env() owners.Env {
	return owners.Env{
		Kube:     c.Client,
		Path:     c.Release.Path,
		Dir:      filepath.Dir(c.Definition.Scenario.File()),
		Converge: c.Timeouts.Converge,
		Restart:  c.Restart,
		Edits:    c.Definition.Edits,
		Await: func(ctx context.Context, what string, holds webhooks.Rule) error {
			_, err := c.Await(ctx, check.Wait{For: what, Until: []webhooks.Rule{holds}})
			return err
		},
	}
}

// Prepare has the scenario's owner do what comes before an install or an upgrade.
func (c *Certs) Prepare(ctx context.Context) error {
	if c.Release.Owners == nil {
		return nil
	}
	return c.Release.Owners.Declared.Prepare(ctx, c.env())
}

// AddOwners gives each backend its owner, and the CAs that its bundles should hold.
func (c *Certs) AddOwners(ctx context.Context, snapshot *webhooks.Snapshot) (err error) {
	set := c.Release.Owners
	if set == nil {
		return nil
	}
	for _, backend := range snapshot.Backends {
		if len(backend.StoredChain()) == 0 {
			continue
		}
		backend.Sign = webhooks.SignOfOwner(backend, c.Release.Shipped())
		// With no package to read, a Secret without a mark could be anybody's.
		if c.Definition.Existing() && backend.Sign.Owners[0] == webhooks.OwnerOperator {
			backend.Sign.Owners = append(backend.Sign.Owners, webhooks.OwnerInstaller, webhooks.OwnerUser)
		}
	}
	set.Assign(snapshot.Backends)
	for _, backend := range snapshot.Backends {
		backend.Authorities, err = set.Of(backend).Authorities(ctx, c.env(), backend)
		if err != nil {
			return err
		}
	}
	return nil
}

// Renew asks for one renewal, and waits until it has converged.
func (c *Certs) Renew(ctx context.Context, action check.Renew, record *check.Record) (err error) {
	if err := c.ask(ctx, action, record); err != nil {
		return err
	}
	record.End, err = c.Await(ctx, action.Goal(record, c.Timeouts))
	if err != nil {
		return c.undoWedge(ctx, record, err)
	}
	c.hasRenewed = true
	return nil
}

func (c *Certs) ask(ctx context.Context, action check.Renew, record *check.Record) error {
	// One restart serves all Secrets, and comes once they have all been changed.
	env, needsRestart := c.env(), false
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
		if seeker, triggers := c.triggersToTry(backend); len(triggers) > 0 {
			renewal, err = c.seekTrigger(ctx, seeker, triggers, backend, action.NewCA)
		} else {
			renewal, err = c.Release.Owners.Of(backend).Renew(ctx, env, backend, action.NewCA)
			if err == nil && len(renewal.Planted) > 0 {
				err = c.wakeKeeper(ctx, backend)
			}
		}
		if err != nil {
			return err
		}
		record.Renewals[backend.SecretRef()] = renewal
	}
	if needsRestart {
		return c.Restart(ctx)
	}
	return nil
}

// Expire leaves the backends' Secrets as they would be had the leaf, or with ca the whole chain, run out.
func (c *Certs) Expire(ctx context.Context, backends []*webhooks.Backend, ca bool) (backdated []string, err error) {
	for _, backend := range backends {
		annotations, err := c.Release.Owners.Of(backend).Expire(ctx, c.env(), backend, ca)
		if err != nil {
			return nil, err
		}
		backdated = append(backdated, annotations...)
	}
	return backdated, nil
}

// Supply writes a new pair as the user.
func (c *Certs) Supply(ctx context.Context, expiring bool) error {
	user, supplies := c.Release.Owners.Declared.(owners.Supplier)
	if !supplies {
		return errors.New("the scenario's owner is not the user")
	}
	return user.Supply(ctx, c.env(), expiring)
}

// Supplied is the data that the harness last wrote as the user, or nil.
func (c *Certs) Supplied() map[string][]byte {
	if set := c.Definition.Owners; set != nil {
		if user, supplies := set.Declared.(owners.Supplier); supplies {
			return user.Supplied()
		}
	}
	return nil
}

// WakeOwners spares the wait for an owner that looks at the entries only every few minutes.
func (c *Certs) WakeOwners(ctx context.Context) error {
	for _, backend := range c.Observer.Latest().BySecret() {
		if !c.Release.Owners.Of(backend).Traits().WakesBySecret {
			continue
		}
		if err := c.Client.Touch(ctx, backend.SecretRef()); err != nil {
			return err
		}
	}
	return nil
}
