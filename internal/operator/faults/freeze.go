// Package faults plants freezes, shadows and damage on a cluster. Each returns its undo.
package faults

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// Undo takes a fault away again.
type Undo func(context.Context) error

const (
	frozenMessage = "frozen by hookproof for a check. If its run was killed, `hookproof down --kubeconfig FILE` undoes it, and restores an operator that was there before; " +
		"`kubectl delete validatingadmissionpolicybinding -l " + kube.OwnLabel + "=freeze` only lifts this"
	policyTimeout = 30 * time.Second
)

// Freeze stops everyone but the harness from changing the objects, so that a planted fault stays
// in place whoever would repair it. The caller must call thaw, even after an error.
func Freeze(ctx context.Context, client *kube.Client, refs []objects.Ref) (thaw Undo, err error) {
	policy := newPolicy(client)
	thaw = func(ctx context.Context) error {
		err := policy.lift(ctx)
		if err == nil {
			err = awaitFrozen(ctx, client, refs[0], false)
		}
		// Whoever was refused may be backing off for minutes by now.
		for _, ref := range refs {
			err = errors.Join(err, client.Touch(ctx, ref))
		}
		return err
	}
	return thaw, policy.freeze(ctx, refs)
}

// KeepAway stops everyone but the harness from making the objects again, once the harness has deleted them. Its undo is never nil.
func KeepAway(ctx context.Context, client *kube.Client, refs []objects.Ref) (Undo, error) {
	policy := newPolicy(client)
	return policy.lift, policy.freeze(ctx, refs)
}

func (p policy) freeze(ctx context.Context, refs []objects.Ref) error {
	var rules []admissionv1.NamedRuleWithOperations
	for _, ref := range refs {
		rules = append(rules, admissionv1.NamedRuleWithOperations{
			ResourceNames: []string{ref.Name},
			RuleWithOperations: admissionv1.RuleWithOperations{
				Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update, admissionv1.Delete},
				Rule:       admissionv1.Rule{APIGroups: []string{ref.Resource.Group}, APIVersions: []string{"*"}, Resources: []string{ref.Resource.Resource}},
			},
		})
	}
	if err := p.denyOthers(ctx, admissionv1.MatchResources{ResourceRules: rules}, frozenMessage); err != nil {
		return err
	}
	return awaitFrozen(ctx, p.client, refs[0], true)
}

// awaitFrozen tries a dry run as somebody else, since a policy takes a moment to come and go.
func awaitFrozen(ctx context.Context, client *kube.Client, ref objects.Ref, wanted bool) error {
	stranger, err := client.As("hookproof-stranger", "system:masters")
	if err != nil {
		return err
	}
	return client.Await(ctx, "the admission policy to take effect", policyTimeout, func(ctx context.Context) error {
		err := stranger.Touch(ctx, ref, metav1.DryRunAll)
		frozen := err != nil && strings.Contains(err.Error(), frozenMessage)
		if err != nil && !frozen {
			return err
		}
		if frozen != wanted {
			return fmt.Errorf("%s frozen: %t", ref, frozen)
		}
		return nil
	})
}
