package inventory

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/objects"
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
		if reaches && slices.ContainsFunc(inv.rights.rulesOf(binding), func(rule rbacv1.PolicyRule) bool { return allows(rule, verbs, target) }) {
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

func allows(rule rbacv1.PolicyRule, verbs []string, target objects.Ref) bool {
	lists := func(listed []string, value string) bool {
		return slices.Contains(listed, "*") || slices.Contains(listed, value)
	}
	isNamed := len(rule.ResourceNames) == 0 || target.Name == "" || slices.Contains(rule.ResourceNames, target.Name)
	return isNamed && lists(rule.APIGroups, target.Resource.Group) && lists(rule.Resources, target.Resource.Resource) &&
		slices.ContainsFunc(verbs, func(verb string) bool { return lists(rule.Verbs, verb) })
}
