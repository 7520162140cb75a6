package direct

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// hook is an entry, with its matchConditions compiled once.
type hook struct {
	webhooks.Entry
	accessor webhook.WebhookAccessor
}

// hooksOf lists the entries of a type in the API server's order, which is by the name of their configuration.
func hooksOf(entries webhooks.Entries, entryType string) (hooks []*hook) {
	for _, entry := range entries.OfType(entryType) {
		hooks = append(hooks, &hook{entry, webhook.NewValidatingWebhookAccessor(entry.Name, entry.Holder.Name, &entry.ValidatingWebhook)})
	}
	slices.SortStableFunc(hooks, func(a, b *hook) int { return cmp.Compare(a.Holder.Name, b.Holder.Name) })
	return hooks
}

// versionFor returns the version in which the entry's rules and selectors take a request, or nothing.
func (h *hook) versionFor(request webhooks.Request, k *kind) (string, error) {
	exact := h.Entry
	exact.MatchPolicy = new(admissionv1.Exact)
	if exact.Match(request) == webhooks.Selected {
		return request.Resource.Version, nil
	}
	if h.Match(request) != webhooks.Selected {
		return "", nil
	}
	if !k.isCustom() {
		return "", fmt.Errorf("%w: %s takes %s in another version, which only the API server can make", ErrNoLine, h, request.Resource.Resource)
	}
	for i := range h.Rules {
		exact.Rules = h.Rules[i : i+1]
		for _, version := range k.versions {
			request.Resource.Version = version
			if exact.Match(request) == webhooks.Selected {
				return version, nil
			}
		}
	}
	return "", nil
}

var compiler = sync.OnceValue(func() cel.ConditionCompiler {
	return cel.NewConditionCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
})

func (h *hook) meetsConditions(ctx context.Context, attributes *admission.VersionedAttributes) (bool, error) {
	if len(h.MatchConditions) == 0 {
		return true, nil
	}
	asksAuthorizer := func(condition admissionv1.MatchCondition) bool {
		return strings.Contains(condition.Expression, "authorizer")
	}
	if slices.ContainsFunc(h.MatchConditions, asksAuthorizer) {
		return false, fmt.Errorf("%w: the matchConditions of %s ask the API server's authorizer", ErrNoLine, h)
	}
	result := h.accessor.GetCompiledMatcher(compiler()).Match(ctx, attributes, nil, nil)
	if result.Error != nil {
		return false, admission.NewForbidden(attributes, result.Error)
	}
	return result.Matches, nil
}

// takesDryRuns is false for an entry that may have side effects, which the API server never calls in a dry run.
func (h *hook) takesDryRuns() bool {
	return h.SideEffects != nil && (*h.SideEffects == admissionv1.SideEffectClassNone || *h.SideEffects == admissionv1.SideEffectClassNoneOnDryRun)
}
