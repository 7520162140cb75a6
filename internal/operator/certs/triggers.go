package certs

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/faults"
	"github.com/hookproof/hookproof/internal/operator/owners"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// triggersToTry is empty for a backend whose owner is known to be asked in one way.
func (c *Certs) triggersToTry(backend *webhooks.Backend) (owners.Seeker, []scenario.Trigger) {
	if seeker, seeks := c.Release.Owners.Of(backend).(owners.Seeker); seeks {
		return seeker, seeker.Triggers(backend)
	}
	return nil, nil
}

// NeedsSearch reports whether the next renewal will have to try triggers, some of them in vain.
func (c *Certs) NeedsSearch() bool {
	return slices.ContainsFunc(c.Observer.Latest().BySecret(), func(backend *webhooks.Backend) bool {
		_, triggers := c.triggersToTry(backend)
		_, wasFound := c.Searches[backend.SecretName]
		return len(triggers) > 0 && !wasFound
	})
}

var errNoNewLeaf = errors.New("the Secret has no new leaf")

// seekTrigger renews by the first trigger that brings a new leaf into the Secret. Whether the pods
// and the bundles follow is no part of that, or a restart would hide a pod that never reloads.
func (c *Certs) seekTrigger(ctx context.Context, seeker owners.Seeker, triggers []scenario.Trigger, backend *webhooks.Backend, newCA bool) (webhooks.Renewal, error) {
	var planted []*x509.Certificate
	gentlest := triggers[0]
	triggers, isRecalled := c.Memory.recall(backend.SecretName, triggers)
	for i, trigger := range triggers {
		renewal, err := seeker.With(trigger).Renew(ctx, c.env(), backend, newCA)
		if err != nil {
			return renewal, err
		}
		if err := c.wakeKeeper(ctx, backend); err != nil {
			return renewal, err
		}
		planted = append(planted, renewal.Planted...)
		renewal.Planted = planted
		err = c.awaitNewLeaf(ctx, backend, planted, trigger)
		if err == nil {
			seeker.Keep(backend, trigger)
			c.Memory.remember(backend.SecretName, trigger)
			if _, wasFound := c.Searches[backend.SecretName]; !wasFound || i > 0 {
				renewal.Search = &webhooks.Search{Worked: trigger, InVain: triggers[:i], IsRecalled: isRecalled && i == 0}
				c.Searches[backend.SecretName] = *renewal.Search
			}
			return renewal, nil
		}
		if !errors.Is(err, errNoNewLeaf) {
			return renewal, err
		}
		if err := c.undoTrigger(ctx, backend); err != nil {
			return renewal, check.NotRun(fmt.Sprintf("nothing was renewed by %s, and the operator did not recover once that was undone; name a trigger under certificates.renew: %v",
				webhooks.DescribeTriggers(trigger), err))
		}
	}
	if gentlest.Secret != "age" && gentlest.Patch == nil {
		return webhooks.Renewal{}, check.NotRun("no Secret has the CA's key to age the certificate with, and nothing was renewed by " +
			webhooks.DescribeTriggers(triggers...) + "; name the key in certificates.keys.caKey, or a trigger under certificates.renew")
	}
	err := assert.Wanted("a renewed certificate in Secret "+backend.SecretName, "none, by %s", webhooks.DescribeTriggers(triggers...))
	return webhooks.Renewal{}, remedy.With(err, "Reissue the certificate when it nears its end, or name the way in which the operator is asked under certificates.renew.")
}

// wakeKeeper spares the wait for an operator that watches its configurations, and looks at the Secret only then or on a timer.
func (c *Certs) wakeKeeper(ctx context.Context, backend *webhooks.Backend) error {
	for _, holder := range backend.Entries.OfType(webhooks.Validating, webhooks.Mutating).Holders() {
		if err := c.Client.Touch(ctx, holder); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

func (c *Certs) awaitNewLeaf(ctx context.Context, before *webhooks.Backend, planted []*x509.Certificate, trigger scenario.Trigger) error {
	old := slices.Concat(before.StoredChain(), planted)
	hasNewLeaf := func(snapshot *webhooks.Snapshot) error {
		if now := snapshot.Backend(before.Endpoint); now != nil && len(now.StoredChain()) > 0 && !pki.Contains(old, now.StoredChain()[0]) {
			return nil
		}
		return errNoNewLeaf
	}
	timeouts := c.Timeouts
	patience := timeouts.Repair
	switch {
	case trigger.Restart:
		// A new pod may have to start, and to wait until the old one's lease has run out.
		patience = 2*timeouts.Repair + c.Startup
	case trigger.Secret == "age", trigger.Patch != nil:
		// It may look on a timer, and the restart that comes next would hide that it never reloads.
		patience = timeouts.Converge
	}
	// No mount is refreshed, which would carry an emptied Secret into it. One look is enough for a write.
	_, err := c.Await(ctx, check.Wait{For: "a new leaf", Until: []webhooks.Rule{hasNewLeaf}, Timeout: patience, NoMountRefresh: true, OneLook: true})
	return err
}

// undoTrigger puts a backend's Secrets back, and returns once the operator is as healthy as before.
func (c *Certs) undoTrigger(ctx context.Context, before *webhooks.Backend) error {
	if err := faults.RestoreSecret(c.Client, before.Secret)(ctx); err != nil {
		return err
	}
	if second := before.CASecret; second != nil {
		if err := faults.RestoreSecret(c.Client, second.Secret)(ctx); err != nil {
			return err
		}
	}
	// A pod that could not start without the Secret would wait out a back-off.
	for _, pod := range c.Observer.Latest().AllPods() {
		if !objects.IsReady(pod) && pod.DeletionTimestamp == nil {
			if err := c.Client.Delete(ctx, objects.PodRef(pod)); err != nil {
				return err
			}
		}
	}
	_, err := c.Await(ctx, check.Wait{For: "admission to work with the old Secret", State: check.Healthy})
	return err
}

// undoWedge follows a renewal that has not converged. Where a trigger that is not known to work has taken a
// Secret's pair away for good, it puts that back, and returns an error that says so in place of whatever came of it.
func (c *Certs) undoWedge(ctx context.Context, record *check.Record, failure error) error {
	for _, before := range record.Start.BySecret() {
		now := c.Observer.Latest().Backend(before.Endpoint)
		renewal, wasAsked := record.Renewals[before.SecretRef()]
		// Ageing leaves a pair, so its loss is the operator's doing.
		tookThePair := wasAsked && len(renewal.Planted) == 0
		// One that was found with a restart may have worked by the luck of which pod was leading.
		isUnproven := !c.hasRenewed && renewal.Search == nil || c.Searches[before.SecretName].Worked.Restart
		isOperators := before.Owner.Name == webhooks.OwnerOperator && before.Secret != nil
		if !tookThePair || !isUnproven || !isOperators || now == nil || len(now.StoredChain()) > 0 {
			continue
		}
		wedged := fmt.Sprintf("the trigger left Secret %s without a certificate, and the operator made none; it was put back. "+
			"Name another trigger under certificates.renew, or none, to have one found", before.SecretName)
		if err := c.undoTrigger(ctx, before); err != nil {
			wedged += ". The operator did not recover: " + err.Error()
		}
		return check.NotRun(wedged)
	}
	return failure
}
