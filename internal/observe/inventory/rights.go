package inventory

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/hookproof/hookproof/internal/model/objects"
)

// rights hold Roles and RoleBindings in the types of their cluster-wide twins, which have the same fields.
type rights struct {
	roles    []*rbacv1.ClusterRole
	bindings []*rbacv1.ClusterRoleBinding
}

// The verbs that rules ask about.
var (
	Create = []string{"create"}
	Change = []string{"update", "patch"}
	Get    = []string{"get", "list", "watch"}
)

// May reports whether a workload's pods could do one of some verbs to an object, or with no name to any of its kind.
// Where the objects do not show their rights, it holds.
func (inv *Inventory) May(workload *Workload, verbs []string, target objects.Ref) bool {
	account, namespace := cmp.Or(workload.Pod.Spec.ServiceAccountName, workload.Pod.Spec.DeprecatedServiceAccount, "default"), workload.Pod.Namespace
	isBound := false
	for _, binding := range inv.rights.bindings {
		if !slices.ContainsFunc(binding.Subjects, func(subject rbacv1.Subject) bool { return isAccount(subject, binding, namespace, account) }) {
			continue
		}
		isBound = true
		reaches := binding.Namespace == "" || binding.Namespace == target.Namespace
		if reaches && allows(inv.rights.rulesOf(binding), verbs, target) {
			return true
		}
	}
	// An account that is made elsewhere gets its rights there too.
	return !isBound && account != "default" && inv.Find("ServiceAccount", namespace, account) == nil
}

// SomeMay is May for any workload. It holds if there is none, since then they are in another package.
func (inv *Inventory) SomeMay(verbs []string, target objects.Ref) bool {
	return len(inv.Workloads) == 0 || slices.ContainsFunc(inv.Workloads, func(workload *Workload) bool { return inv.May(workload, verbs, target) })
}

// MayRegister reports whether there is a workload that could make a webhook configuration.
func (inv *Inventory) MayRegister() bool {
	return len(inv.Workloads) > 0 && (inv.SomeMay(Create, objects.Ref{Resource: objects.Validating}) || inv.SomeMay(Create, objects.Ref{Resource: objects.Mutating}))
}

// Grants reports whether the objects give such a right to anybody at all, by a role or by a binding to cluster-admin.
func (inv *Inventory) Grants(verbs []string, target objects.Ref) bool {
	isAdmin := func(binding *rbacv1.ClusterRoleBinding) bool {
		return binding.Kind == "ClusterRoleBinding" && binding.RoleRef.Name == "cluster-admin"
	}
	isAllowed := func(role *rbacv1.ClusterRole) bool { return allows(role.Rules, verbs, target) }
	return slices.ContainsFunc(inv.rights.bindings, isAdmin) || slices.ContainsFunc(inv.rights.roles, isAllowed)
}

func isAccount(subject rbacv1.Subject, binding *rbacv1.ClusterRoleBinding, namespace, account string) bool {
	if subject.Kind == rbacv1.ServiceAccountKind {
		return subject.Name == account && cmp.Or(subject.Namespace, binding.Namespace, namespace) == namespace
	}
	return slices.Contains([]string{"system:serviceaccounts", "system:serviceaccounts:" + namespace, "system:serviceaccount:" + namespace + ":" + account}, subject.Name)
}

var everything = []rbacv1.PolicyRule{{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*"}}}

func (r rights) rulesOf(binding *rbacv1.ClusterRoleBinding) (rules []rbacv1.PolicyRule) {
	namespace := binding.Namespace
	if binding.RoleRef.Kind == "ClusterRole" {
		namespace = ""
	}
	index := slices.IndexFunc(r.roles, func(role *rbacv1.ClusterRole) bool {
		return role.Name == binding.RoleRef.Name && role.Namespace == namespace
	})
	if index < 0 {
		// These are Kubernetes' own, and allow nothing that rules ask about.
		if name := binding.RoleRef.Name; name == "view" || name == "extension-apiserver-authentication-reader" || strings.HasPrefix(name, "system:") {
			return nil
		}
		return everything
	}
	rules = slices.Clone(r.roles[index].Rules)
	for _, written := range cmp.Or(r.roles[index].AggregationRule, &rbacv1.AggregationRule{}).ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&written)
		for _, part := range r.roles {
			if err == nil && selector.Matches(labels.Set(part.Labels)) {
				rules = append(rules, part.Rules...)
			}
		}
	}
	return rules
}

// allows reports whether the rules allow one of the verbs.
func allows(rules []rbacv1.PolicyRule, verbs []string, target objects.Ref) bool {
	return slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool {
		// A target with no name stands for any object, and so for those that the rule names.
		names := rule.ResourceNames
		if target.Name != "" {
			names = []string{target.Name}
		}
		wanted := rbacv1.PolicyRule{Verbs: verbs, APIGroups: []string{target.Resource.Group}, Resources: []string{target.Resource.Resource}, ResourceNames: names}
		_, refused := validation.Covers([]rbacv1.PolicyRule{rule}, []rbacv1.PolicyRule{wanted})
		return len(refused) < len(validation.BreakdownRule(wanted))
	})
}
