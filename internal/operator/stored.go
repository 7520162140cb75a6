package operator

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/remedy"
	"github.com/hookproof/hookproof/internal/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

// store creates an object for real. Only what was stored here is ever removed, so a case cannot
// take with it an object of the same name that the install or somebody else made.
func (o *Operator) store(ctx context.Context, object *unstructured.Unstructured) (cases.Outcome, error) {
	outcome, err := o.cases.admitter.Store(ctx, object)
	if err != nil || outcome.Verdict != cases.Accepted {
		return outcome, err
	}
	// It is stored, so even an interrupted run must know where.
	ref, err := o.cases.admitter.Locate(context.WithoutCancel(ctx), object)
	o.cases.stored = append(o.cases.stored, ref)
	return outcome, err
}

// deleteStored only asks for the deletion of an object, if it was stored.
func (o *Operator) deleteStored(ctx context.Context, object *unstructured.Unstructured) error {
	ref, err := o.cases.admitter.Locate(ctx, object)
	if err != nil || !slices.Contains(o.cases.stored, ref) {
		return err
	}
	return o.client.Delete(ctx, ref)
}

// remove deletes an object, if it was stored, and sees it gone.
func (o *Operator) remove(ctx context.Context, object *unstructured.Unstructured) error {
	ref, err := o.cases.admitter.Locate(ctx, object)
	if err != nil || !slices.Contains(o.cases.stored, ref) {
		return err
	}
	if err := o.client.DeleteAndWait(ctx, o.timeouts().Converge, ref); err != nil {
		return err
	}
	o.cases.stored = slices.DeleteFunc(o.cases.stored, func(other objects.Ref) bool { return other == ref })
	return nil
}

// RemoveStored deletes all that was stored, while the operator can still run its finalizers.
func (o *Operator) RemoveStored(ctx context.Context) error {
	slices.Reverse(o.cases.stored)
	if err := o.client.DeleteAndWait(ctx, o.timeouts().Converge, o.cases.stored...); err != nil {
		return err
	}
	o.cases.stored, o.cases.prepared = nil, false
	return nil
}

// dropStored is RemoveStored for an operator that may never run them.
func (o *Operator) dropStored(ctx context.Context) error {
	for _, ref := range o.cases.stored {
		if err := o.client.Delete(ctx, ref); err != nil {
			return err
		}
		if err := o.client.Release(ctx, ref); err != nil {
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
	for _, object := range o.definition.CasePrerequisites {
		if err := o.storeIfMissing(ctx, object); err != nil {
			return err
		}
	}
	// Until the install has settled, more entries may come, with other selectors.
	o.cases.prepared = o.hasSettled()
	return nil
}

func (o *Operator) storeIfMissing(ctx context.Context, object *unstructured.Unstructured) error {
	if ref, err := o.cases.admitter.Locate(ctx, object); err == nil { // else storing it says why not
		exists, err := o.client.Exists(ctx, ref)
		if err != nil || exists {
			return err
		}
	}
	outcome, err := o.store(ctx, object)
	if err != nil || outcome.Verdict == cases.Accepted {
		return err
	}
	wanted := fmt.Sprintf("%s/%s, which the cases need, to be stored", object.GetKind(), object.GetName())
	return remedy.With(assert.Wanted(wanted, "%s", outcome), outcome.Advice())
}
