package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/operator/faults"
	"github.com/hookproof/hookproof/internal/platform/admit"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Stored are the objects that the run has created for real.
type Stored struct {
	*observe.Site
	namespaces *Namespaces
	bypass     *Bypass
	restraint  *Restraint
	runsPods   func(namespace string) bool

	refs []objects.Ref
	// held are the cases that a check has stored, and whose updates need not store them again.
	held []*cases.Case
	// hasPrerequisites is set once this install has what the cases refer to.
	hasPrerequisites bool
	// podHolds are the undos of the namespaces in which no pod may be made, by their names.
	podHolds map[string]faults.Undo
}

// IsEmpty reports whether nothing is stored.
func (s *Stored) IsEmpty() bool { return len(s.refs) == 0 }

// IsHeld reports whether a check has objects stored, of which the operator may make workloads that never run.
func (s *Stored) IsHeld() bool { return len(s.held) > 0 }

// put creates an object for real. Only what was stored here is ever removed, so a case cannot
// take with it an object of the same name that the install or somebody else made.
func (s *Stored) put(ctx context.Context, admitter admit.Admitter, c *cases.Case) (cases.Outcome, error) {
	if c.Generated && s.restraint.CannotStore() != "" {
		return cases.Outcome{}, check.Skipped(s.restraint.CannotStore())
	}
	if err := s.holdPodsFor(ctx, c); err != nil {
		return cases.Outcome{}, err
	}
	outcome, err := admitter.Store(ctx, c)
	if err != nil || outcome.Verdict != cases.Accepted {
		return outcome, err
	}
	// It is stored, so even an interrupted run must know where.
	ref, err := admitter.Locate(context.WithoutCancel(ctx), c)
	s.refs = append(s.refs, ref)
	return outcome, err
}

// holdPodsFor keeps a generated object from becoming running pods, of which a few dozen would choke
// the node. A case of the user's may need its pods, as may their prerequisites and the operator itself.
func (s *Stored) holdPodsFor(ctx context.Context, c *cases.Case) (err error) {
	if !c.Generated {
		return s.ReleasePods(ctx)
	}
	namespace := cmp.Or(c.Namespace, s.namespaces.Usual)
	if s.podHolds[namespace] == nil && s.namespaces.mayLabel(namespace) && !s.runsPods(namespace) {
		s.podHolds[namespace], err = faults.HoldPods(ctx, s.Client, namespace)
	}
	return err
}

// ReleasePods lets pods be made again in the cases' namespaces.
func (s *Stored) ReleasePods(ctx context.Context) error {
	for namespace, release := range s.podHolds {
		if err := release(ctx); err != nil {
			return err
		}
		delete(s.podHolds, namespace)
	}
	return nil
}

// generatedPatience is how long the operator has for a generated object's finalizers. They may wait
// for what the object names, and nothing that it names exists.
const generatedPatience = 2 * time.Second

// remove deletes a case, if it was stored, and sees it gone. It says so if it had to take finalizers off.
func (s *Stored) remove(ctx context.Context, c *cases.Case) (waited string, err error) {
	ref, err := s.namespaces.admitter().Locate(ctx, c)
	if err != nil || !slices.ContainsFunc(s.refs, ref.IsSame) {
		return "", err
	}
	patience := s.Timeouts.Converge
	if c.Generated {
		patience = generatedPatience
	}
	return s.erase(ctx, ref, patience)
}

// erase sees a stored object gone. Once patience has run out it takes its finalizers off, and it goes
// past the webhooks if they are in the way.
func (s *Stored) erase(ctx context.Context, ref objects.Ref, patience time.Duration) (waited string, err error) {
	err = s.Client.DeleteAndWait(ctx, patience, ref)
	var held kube.StillThere
	if errors.As(err, &held) && s.restraint.MayTouch() {
		if len(held.Object.GetFinalizers()) > 0 {
			waited = held.Error()
		}
		err = s.force(ctx, s.Client, ref)
	}
	if err != nil && !s.restraint.Holds() && ctx.Err() == nil {
		err = s.forcePastWebhooks(ctx, ref)
	}
	if err == nil {
		s.refs = slices.DeleteFunc(s.refs, ref.IsSame)
	}
	return waited, err
}

func (s *Stored) force(ctx context.Context, client *kube.Client, ref objects.Ref) error {
	if err := client.Delete(ctx, ref); err != nil {
		return err
	}
	if err := client.Release(ctx, ref); err != nil {
		return err
	}
	return client.DeleteAndWait(ctx, s.Timeouts.Converge, ref)
}

func (s *Stored) forcePastWebhooks(ctx context.Context, ref objects.Ref) error {
	entries, err := s.Observer.Entries(ctx)
	if err != nil {
		return err
	}
	undo, err := s.bypass.Plant(ctx, entries.OfType(webhooks.Validating, webhooks.Mutating).Naming(ref))
	if err != nil {
		return err
	}
	return errors.Join(s.force(ctx, s.bypass.unchecked, ref), undo(ctx))
}

// RemoveAll deletes all that was stored, the last first, while the operator can still run its finalizers.
func (s *Stored) RemoveAll(ctx context.Context) error {
	for _, ref := range slices.Backward(slices.Clone(s.refs)) {
		_ = s.Client.Delete(ctx, ref) // so that their finalizers run side by side; erase meets any refusal again
	}
	for _, ref := range slices.Backward(slices.Clone(s.refs)) {
		if _, err := s.erase(ctx, ref, s.Timeouts.Converge); err != nil {
			return err
		}
	}
	s.hasPrerequisites, s.held = false, nil
	return s.ReleasePods(ctx)
}

// DropAll is RemoveAll for an operator that may never run their finalizers.
func (s *Stored) DropAll(ctx context.Context) error {
	for _, ref := range s.refs {
		if err := s.force(ctx, s.Client, ref); err != nil {
			return err
		}
	}
	return s.RemoveAll(ctx)
}

func (s *Stored) putIfMissing(ctx context.Context, c *cases.Case) error {
	if ref, err := s.namespaces.admitter().Locate(ctx, c); err == nil { // else storing it says why not
		exists, err := s.Client.Exists(ctx, ref)
		if err != nil || exists {
			return err
		}
	}
	outcome, err := s.put(ctx, s.namespaces.admitter(), c)
	if err != nil || outcome.Verdict == cases.Accepted {
		return err
	}
	return remedy.With(assert.Wanted(fmt.Sprintf("%s, which the cases need, to be stored", c), "%s", outcome), outcome.Advice())
}
