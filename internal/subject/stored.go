package subject

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Store creates an object for real. Only what was stored here is ever removed, so a case cannot
// take with it an object of the same name that the install or somebody else made.
func (s *Subject) Store(ctx context.Context, object *unstructured.Unstructured) (cases.Outcome, error) {
	outcome, err := s.Admitter.Store(ctx, object)
	if err != nil || outcome.Verdict != cases.Accepted {
		return outcome, err
	}
	ref, err := s.Admitter.Locate(context.WithoutCancel(ctx), object) // it is stored, so even an interrupted run must know where
	s.stored = append(s.stored, ref)
	return outcome, err
}

// Remove deletes a case, if it was stored, and sees it gone.
func (s *Subject) Remove(ctx context.Context, c *cases.Case) error {
	ref, err := s.Admitter.Locate(ctx, c.Object)
	if err != nil || !slices.Contains(s.stored, ref) {
		return err
	}
	if err := s.Kube.DeleteAndWait(ctx, s.Timeouts().Converge, ref); err != nil {
		return err
	}
	s.stored = slices.DeleteFunc(s.stored, func(other objects.Ref) bool { return other == ref })
	return nil
}

// RemoveStored deletes all that was stored, while the operator can still run its finalizers.
func (s *Subject) RemoveStored(ctx context.Context) error {
	slices.Reverse(s.stored)
	if err := s.Kube.DeleteAndWait(ctx, s.Timeouts().Converge, s.stored...); err != nil {
		return err
	}
	s.stored, s.casesPrepared = nil, false
	return nil
}

// dropStored is RemoveStored for an operator that may never run them.
func (s *Subject) dropStored(ctx context.Context) error {
	for _, ref := range s.stored {
		if err := cmp.Or(s.Kube.Delete(ctx, ref), s.Kube.Release(ctx, ref)); err != nil {
			return err
		}
	}
	return s.RemoveStored(ctx)
}

// PrepareCases stores the objects that cases refer to, once for each install. They may be of the
// operator's own kinds, and so pass through its webhooks.
func (s *Subject) PrepareCases(ctx context.Context) error {
	for i := 0; !s.casesPrepared && i < len(s.CasePrerequisites); i++ {
		object := s.CasePrerequisites[i]
		if ref, err := s.Admitter.Locate(ctx, object); err == nil {
			if exists, err := s.Kube.Exists(ctx, ref); err != nil {
				return err
			} else if exists {
				continue
			}
		}
		if outcome, err := s.Store(ctx, object); err != nil {
			return err
		} else if outcome.Verdict != cases.Accepted {
			return assert.Wanted(fmt.Sprintf("%s/%s, which the cases need, to be stored", object.GetKind(), object.GetName()), "%s", outcome)
		}
	}
	s.casesPrepared = true
	return nil
}
