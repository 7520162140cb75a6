package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/admit"
	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/faults"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/remedy"
	"github.com/hookproof/hookproof/internal/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// store creates an object for real. Only what was stored here is ever removed, so a case cannot
// take with it an object of the same name that the install or somebody else made.
func (o *Operator) store(ctx context.Context, admitter admit.Admitter, c *cases.Case) (cases.Outcome, error) {
	if c.Generated && o.cannotStore != "" {
		return cases.Outcome{}, check.Skipped(o.cannotStore)
	}
	if err := o.holdPodsFor(ctx, c); err != nil {
		return cases.Outcome{}, err
	}
	outcome, err := admitter.Store(ctx, c)
	if err != nil || outcome.Verdict != cases.Accepted {
		return outcome, err
	}
	// It is stored, so even an interrupted run must know where.
	ref, err := admitter.Locate(context.WithoutCancel(ctx), c)
	o.cases.stored = append(o.cases.stored, ref)
	return outcome, err
}

// holdPodsFor keeps a generated object from becoming running pods, of which a few dozen would choke
// the node. A case of the user's may need its pods, as may their prerequisites and the operator itself.
func (o *Operator) holdPodsFor(ctx context.Context, c *cases.Case) (err error) {
	if !c.Generated {
		return o.releasePods(ctx)
	}
	namespace := cmp.Or(c.Namespace, o.CaseNamespace())
	hasPods := func(object *unstructured.Unstructured) bool { return len(objects.Containers(object)) > 0 }
	runsPods := slices.Contains(o.releaseNamespaces(), namespace) || slices.ContainsFunc(o.definition.CasePrerequisites, hasPods) ||
		slices.ContainsFunc(o.shipped(), func(object *unstructured.Unstructured) bool {
			return object.GetNamespace() == namespace && hasPods(object)
		})
	if o.podHolds[namespace] == nil && o.mayLabel(namespace) && !runsPods {
		o.podHolds[namespace], err = faults.HoldPods(ctx, o.client, namespace)
	}
	return err
}

func (o *Operator) releasePods(ctx context.Context) error {
	for namespace, release := range o.podHolds {
		if err := release(ctx); err != nil {
			return err
		}
		delete(o.podHolds, namespace)
	}
	return nil
}

// generatedPatience is how long the operator has for a generated object's finalizers. They may wait
// for what the object names, and nothing that it names exists.
const generatedPatience = 2 * time.Second

// remove deletes a case, if it was stored, and sees it gone. It says so if it had to take finalizers off.
func (o *Operator) remove(ctx context.Context, c *cases.Case) (waited string, err error) {
	ref, err := o.cases.admitter.Locate(ctx, c)
	if err != nil || !slices.ContainsFunc(o.cases.stored, ref.IsSame) {
		return "", err
	}
	patience := o.timeouts().Converge
	if c.Generated {
		patience = generatedPatience
	}
	return o.erase(ctx, ref, patience)
}

// erase sees a stored object gone. Once patience has run out it takes its finalizers off, and it goes
// past the webhooks if they are in the way.
func (o *Operator) erase(ctx context.Context, ref objects.Ref, patience time.Duration) (waited string, err error) {
	err = o.client.DeleteAndWait(ctx, patience, ref)
	var held kube.StillThere
	if errors.As(err, &held) && o.mayTouch() {
		if len(held.Object.GetFinalizers()) > 0 {
			waited = held.Error()
		}
		err = o.force(ctx, o.client, ref)
	}
	if err != nil && !o.isRestrained() && ctx.Err() == nil {
		err = o.forcePastWebhooks(ctx, ref)
	}
	if err == nil {
		o.cases.stored = slices.DeleteFunc(o.cases.stored, ref.IsSame)
	}
	return waited, err
}

func (o *Operator) force(ctx context.Context, client *kube.Client, ref objects.Ref) error {
	if err := client.Delete(ctx, ref); err != nil {
		return err
	}
	if err := client.Release(ctx, ref); err != nil {
		return err
	}
	return client.DeleteAndWait(ctx, o.timeouts().Converge, ref)
}

func (o *Operator) forcePastWebhooks(ctx context.Context, ref objects.Ref) error {
	entries, err := o.observer.Entries(ctx)
	if err != nil {
		return err
	}
	undo, err := o.Plant(ctx, check.Bypass{Entries: entries.OfType(webhooks.Validating, webhooks.Mutating).Naming(ref)})
	if err != nil {
		return err
	}
	return errors.Join(o.force(ctx, o.unchecked, ref), undo(ctx))
}

// RemoveStored deletes all that was stored, the last first, while the operator can still run its finalizers.
func (o *Operator) RemoveStored(ctx context.Context) error {
	for _, ref := range slices.Backward(slices.Clone(o.cases.stored)) {
		_ = o.client.Delete(ctx, ref) // so that their finalizers run side by side; erase meets any refusal again
	}
	for _, ref := range slices.Backward(slices.Clone(o.cases.stored)) {
		if _, err := o.erase(ctx, ref, o.timeouts().Converge); err != nil {
			return err
		}
	}
	o.cases.prepared = false
	clear(o.cases.held)
	return o.releasePods(ctx)
}

// dropStored is RemoveStored for an operator that may never run them.
func (o *Operator) dropStored(ctx context.Context) error {
	for _, ref := range o.cases.stored {
		if err := o.force(ctx, o.client, ref); err != nil {
			return err
		}
	}
	return o.RemoveStored(ctx)
}

// prepareCases chooses their namespace and stores the objects that they refer to, once for each
// install. Those may be of the operator's own kinds, and so pass through its webhooks.
func (o *Operator) prepareCases(ctx context.Context, entries webhooks.Entries) error {
	if o.cases.prepared {
		return nil
	}
	if err := o.chooseCaseNamespace(ctx, entries); err != nil {
		return err
	}
	for _, c := range slices.Concat(o.cases.all, o.canaries()) {
		if err := o.ensureOwnNamespace(ctx, c); err != nil {
			return err
		}
	}
	for _, object := range o.definition.CasePrerequisites {
		if err := o.storeIfMissing(ctx, &cases.Case{Object: object}); err != nil {
			return err
		}
	}
	// Until the install has settled, more entries may come, with other selectors.
	o.cases.prepared = o.hasSettled()
	return nil
}

func (o *Operator) storeIfMissing(ctx context.Context, c *cases.Case) error {
	if ref, err := o.cases.admitter.Locate(ctx, c); err == nil { // else storing it says why not
		exists, err := o.client.Exists(ctx, ref)
		if err != nil || exists {
			return err
		}
	}
	outcome, err := o.store(ctx, o.cases.admitter, c)
	if err != nil || outcome.Verdict == cases.Accepted {
		return err
	}
	return remedy.With(assert.Wanted(fmt.Sprintf("%s, which the cases need, to be stored", c), "%s", outcome), outcome.Advice())
}
