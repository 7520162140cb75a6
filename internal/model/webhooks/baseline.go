package webhooks

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Baseline is what later states of the entries are compared with.
type Baseline struct {
	// Shipped are the entries as the package has them.
	Shipped Entries
	// Installed are those of the first install.
	Installed Entries
	// Policies are the first install's admission policies that act.
	Policies Entries
}

// Trigger is one operation on one resource that an entry asks to be called for. Its parts may be *.
type Trigger struct {
	Operation admissionv1.OperationType
	Resource  schema.GroupVersionResource
	Scope     admissionv1.ScopeType
}

func (t Trigger) String() string {
	text := fmt.Sprintf("%s %s %s", t.Operation, t.Resource.GroupVersion(), t.Resource.Resource)
	if t.Scope != admissionv1.AllScopes {
		text += " (" + string(t.Scope) + ")"
	}
	return text
}

// Triggers spells the entry's rules out, so that the way in which they are grouped plays no part.
func (e Entry) Triggers() (triggers []Trigger) {
	for _, rule := range e.Rules {
		for _, operation := range rule.Operations {
			for _, group := range rule.APIGroups {
				for _, version := range rule.APIVersions {
					for _, resource := range rule.Resources {
						named := schema.GroupVersionResource{Group: group, Version: version, Resource: resource}
						triggers = append(triggers, Trigger{operation, named, ptr.Deref(rule.Scope, admissionv1.AllScopes)})
					}
				}
			}
		}
	}
	return triggers
}

var allOperations = []admissionv1.OperationType{admissionv1.Create, admissionv1.Update, admissionv1.Delete, admissionv1.Connect}

// Covers reports whether the entry's rules ask for all that a trigger stands for.
func (e Entry) Covers(trigger Trigger) bool {
	if trigger.Operation == admissionv1.OperationAll {
		return !slices.ContainsFunc(allOperations, func(operation admissionv1.OperationType) bool {
			return !e.Covers(Trigger{operation, trigger.Resource, trigger.Scope})
		})
	}
	return slices.ContainsFunc(e.Rules, func(rule admissionv1.RuleWithOperations) bool {
		scope := ptr.Deref(rule.Scope, admissionv1.AllScopes)
		inScope := scope == admissionv1.AllScopes || scope == trigger.Scope
		return inScope && listsOperation(rule, trigger.Operation) && objects.RuleMatches(rule.Rule, trigger.Resource)
	})
}

func listsOperation(rule admissionv1.RuleWithOperations, operation admissionv1.OperationType) bool {
	return slices.Contains(rule.Operations, operation) || slices.Contains(rule.Operations, admissionv1.OperationAll)
}

// Loss is the error of entries that have lost something. It wraps an *assert.Mismatch.
type Loss struct {
	// Lost names each missing entry and each missing operation.
	Lost   []string
	wanted string
}

func (l Loss) Error() string { return l.Unwrap().Error() }

func (l Loss) Unwrap() error {
	const shown = 3
	found := strings.Join(l.Lost[:min(len(l.Lost), shown)], "; ")
	if len(l.Lost) > shown {
		found += fmt.Sprintf("; and %d more", len(l.Lost)-shown)
	}
	return assert.Wanted(l.wanted, "%s", found)
}

// KeepsInstalled holds if no entry, policy, rule or operation of the first install is missing. Adding is fine.
func (b Baseline) KeepsInstalled(snapshot *Snapshot) error {
	return keeps("the entries and rules of a fresh install", slices.Concat(b.Installed, b.Policies), snapshot.WithPolicies())
}

// KeepsShipped is KeepsInstalled for what the package ships.
func (b Baseline) KeepsShipped(snapshot *Snapshot) error {
	return keeps("the entries and rules that the package ships", b.Shipped, snapshot.Entries)
}

func keeps(wanted string, before, now Entries) error {
	var lost []string
	for _, entry := range before.InUse() {
		successors := successorsOf(entry, before, now)
		if len(successors) == 0 {
			lost = append(lost, entry.String()+" gone")
			continue
		}
		for _, trigger := range entry.Triggers() {
			if !successors.cover(trigger) {
				lost = append(lost, fmt.Sprintf("%s without %s", entry, trigger))
			}
		}
	}
	if len(lost) == 0 {
		return nil
	}
	return Loss{Lost: lost, wanted: wanted}
}

func (list Entries) cover(trigger Trigger) bool {
	return slices.ContainsFunc(list, func(entry Entry) bool { return entry.Covers(trigger) })
}

// successorsOf goes by name, or for an entry that was renamed with its release, by type and path.
func successorsOf(entry Entry, before, now Entries) Entries {
	sameName := func(other Entry) bool { return other.String() == entry.String() }
	if named := now.Where(sameName); len(named) > 0 || entry.Type() == Conversion {
		// Configurations may use one name between them, and then one entry cannot stand for two.
		if len(named) < len(before.Where(sameName)) {
			return named.Where(func(other Entry) bool { return other.Holder == entry.Holder })
		}
		return named
	}
	return now.Where(func(other Entry) bool {
		return before.Lacks(other) && other.Type() == entry.Type() && other.IsPolicy() == entry.IsPolicy() && other.Path() == entry.Path()
	})
}

// Narrow drops from the first install's entries all that a snapshot lacks. What comes and goes
// while nothing is disturbed, such as a rule for a stored case, is no part of the install.
func (b *Baseline) Narrow(snapshot *Snapshot) {
	b.Installed = narrowed(b.Installed, snapshot.Entries)
	b.Policies = narrowed(b.Policies, snapshot.Policies.InUse())
}

func narrowed(before, now Entries) (kept Entries) {
	for _, entry := range before {
		successors := successorsOf(entry, before, now)
		if len(successors) == 0 {
			continue
		}
		entry.Rules = lists.Map(lists.Where(entry.Triggers(), successors.cover), Trigger.rule)
		kept = append(kept, entry)
	}
	return kept
}

func (t Trigger) rule() admissionv1.RuleWithOperations {
	return admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{t.Operation},
		Rule: admissionv1.Rule{
			APIGroups: []string{t.Resource.Group}, APIVersions: []string{t.Resource.Version}, Resources: []string{t.Resource.Resource}, Scope: &t.Scope,
		},
	}
}
