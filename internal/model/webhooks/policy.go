package webhooks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
)

// The kinds of admission policy. That of a binding has "Binding" after it.
const (
	ValidatingPolicyKind = "ValidatingAdmissionPolicy"
	MutatingPolicyKind   = "MutatingAdmissionPolicy"
)

// ClosedSuffix ends the name of the harness's copy of a policy, which fails closed.
const ClosedSuffix = ".closed.hookproof.test"

// Policy is what an admission policy has beyond an entry. A policy selects requests as a webhook does, so
// it is held as one Entry for each of its bindings, with the selectors of both and with no Service.
type Policy struct {
	Kind string
	// Binding is empty for a policy that has none.
	Binding string
	// narrowed are the binding's own rules, which a request must meet too.
	narrowed, excluded []admissionv1.RuleWithOperations
	// byName is set if some rule is only for the objects that it names.
	byName bool
}

// IsPolicy reports whether the API server evaluates it by itself, and calls no webhook.
func (e Entry) IsPolicy() bool { return e.Policy != nil }

// Policies returns the admission policies among them.
func (list Entries) Policies() Entries { return list.Where(Entry.IsPolicy) }

// Webhooks leaves the admission policies out.
func (list Entries) Webhooks() Entries {
	return list.Where(func(entry Entry) bool { return !entry.IsPolicy() })
}

// Distinct keeps one of each name, and so one of a policy's several bindings.
func (list Entries) Distinct() (distinct Entries) {
	seen := map[string]bool{}
	for _, entry := range list {
		if !seen[entry.String()] {
			distinct = append(distinct, entry)
		}
		seen[entry.String()] = true
	}
	return distinct
}

// WithPolicies lists the entries, and after them the policies that can deny or change an object.
func (s *Snapshot) WithPolicies() Entries { return slices.Concat(s.Entries, s.Policies.InUse()) }

// HasOnlyPolicies reports whether admission policies do all the work, with no webhook.
func (s *Snapshot) HasOnlyPolicies() bool {
	return len(s.Entries.InUse()) == 0 && len(s.Policies.InUse()) > 0
}

// HasOnlyPolicies is false for a package that ships an entry, even if the install did not get as far as that.
func (b Baseline) HasOnlyPolicies() bool {
	return len(b.Installed.InUse()) == 0 && len(b.Shipped.InUse()) == 0 && len(b.Policies) > 0
}

// PoliciesOf reads the admission policies among some objects, in any version, with the bindings among the same objects.
// One that can neither deny nor change an object is Unused.
func PoliciesOf(all ...*unstructured.Unstructured) (policies Entries, err error) {
	type bound struct{ kind, policy string }
	bindings := map[bound][]*unstructured.Unstructured{}
	for _, object := range objects.OfKind(all, ValidatingPolicyKind+"Binding", MutatingPolicyKind+"Binding") {
		to := bound{object.GetKind(), objects.TextAt(object.Object, "spec", "policyName")}
		bindings[to] = append(bindings[to], object)
	}
	for _, object := range objects.OfKind(all, ValidatingPolicyKind, MutatingPolicyKind) {
		if object.GroupVersionKind().Group != admissionv1.GroupName {
			continue
		}
		entries, err := policyEntries(object, bindings[bound{object.GetKind() + "Binding", object.GetName()}])
		if err != nil {
			return nil, err
		}
		policies = append(policies, entries...)
	}
	return policies, nil
}

// UnreadablePolicy is the error of a policy or a binding with a field of the wrong type.
type UnreadablePolicy struct {
	Object *unstructured.Unstructured
	Err    error
}

func (u UnreadablePolicy) Error() string {
	return fmt.Sprintf("read %s %s: %v", u.Object.GetKind(), u.Object.GetName(), u.Err)
}

// policyEntries reads a mutating policy into the validating types, whose fields cover what the harness needs of it.
func policyEntries(object *unstructured.Unstructured, bindings []*unstructured.Unstructured) (entries Entries, err error) {
	policy, err := objects.As[admissionv1.ValidatingAdmissionPolicy](object)
	if err != nil {
		return nil, UnreadablePolicy{object, err}
	}
	for _, written := range bindings {
		binding, err := objects.As[admissionv1.ValidatingAdmissionPolicyBinding](written)
		if err != nil {
			return nil, UnreadablePolicy{written, err}
		}
		entry := bind(object, policy.Spec, binding)
		entry.Unused = entry.Type() == Validating && !slices.Contains(binding.Spec.ValidationActions, admissionv1.Deny)
		entries = append(entries, entry)
	}
	if len(entries) > 0 {
		return entries, nil
	}
	unbound := bind(object, policy.Spec, &admissionv1.ValidatingAdmissionPolicyBinding{})
	unbound.Unused = true
	return Entries{unbound}, nil
}

func bind(object *unstructured.Unstructured, spec admissionv1.ValidatingAdmissionPolicySpec, binding *admissionv1.ValidatingAdmissionPolicyBinding) Entry {
	own := cmp.Or(spec.MatchConstraints, &admissionv1.MatchResources{})
	bound := cmp.Or(binding.Spec.MatchResources, &admissionv1.MatchResources{})
	hasNames := func(rule admissionv1.NamedRuleWithOperations) bool { return len(rule.ResourceNames) > 0 }
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	entry := Entry{Holder: objects.Ref{Resource: resource, Name: object.GetName()}}
	entry.Name, entry.FailurePolicy, entry.MatchConditions = object.GetName(), spec.FailurePolicy, spec.MatchConditions
	entry.Rules, entry.MatchPolicy = plainRules(own.ResourceRules), own.MatchPolicy
	entry.NamespaceSelector = bothSelectors(own.NamespaceSelector, bound.NamespaceSelector)
	entry.ObjectSelector = bothSelectors(own.ObjectSelector, bound.ObjectSelector)
	entry.Policy = &Policy{
		Kind: object.GetKind(), Binding: binding.Name,
		narrowed: equivalentRules(bound.ResourceRules, bound.MatchPolicy),
		byName:   slices.ContainsFunc(slices.Concat(own.ResourceRules, bound.ResourceRules), hasNames),
	}
	for _, match := range []*admissionv1.MatchResources{own, bound} {
		whole := slices.DeleteFunc(slices.Clone(match.ExcludeResourceRules), hasNames)
		entry.Policy.excluded = append(entry.Policy.excluded, equivalentRules(whole, match.MatchPolicy)...)
	}
	return entry
}

func plainRules(named []admissionv1.NamedRuleWithOperations) []admissionv1.RuleWithOperations {
	return lists.Map(named, func(rule admissionv1.NamedRuleWithOperations) admissionv1.RuleWithOperations {
		return rule.RuleWithOperations
	})
}

// equivalentRules has the rules name every version, unless the matchPolicy is Exact.
func equivalentRules(named []admissionv1.NamedRuleWithOperations, matchPolicy *admissionv1.MatchPolicyType) []admissionv1.RuleWithOperations {
	rules := plainRules(named)
	if matchPolicy != nil && *matchPolicy == admissionv1.Exact {
		return rules
	}
	for i := range rules {
		rules[i].APIVersions = []string{"*"}
	}
	return rules
}

// bothSelectors selects what each of the two does.
func bothSelectors(first, second *metav1.LabelSelector) *metav1.LabelSelector {
	both := cmp.Or(first, everything).DeepCopy()
	second = cmp.Or(second, everything)
	both.MatchExpressions = append(both.MatchExpressions, second.MatchExpressions...)
	for _, key := range slices.Sorted(maps.Keys(second.MatchLabels)) {
		is := metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{second.MatchLabels[key]}}
		both.MatchExpressions = append(both.MatchExpressions, is)
	}
	return both
}

// leavesOut reports whether an exclusion, or the binding's own rules, keep a request from the policy.
func (p *Policy) leavesOut(matches func(admissionv1.RuleWithOperations) bool) bool {
	return slices.ContainsFunc(p.excluded, matches) || len(p.narrowed) > 0 && !slices.ContainsFunc(p.narrowed, matches)
}
