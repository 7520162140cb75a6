package rules

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/inventory"
	"github.com/hookproof/hookproof/internal/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

// naming returns the entries whose rules take in an operation on a CRD's objects, whatever their selectors.
func naming(entries webhooks.Entries, definition *inventory.Definition, operation admissionv1.OperationType, resource schema.GroupVersionResource) webhooks.Entries {
	request := webhooks.Request{Operation: operation, Resource: resource}
	if definition.Namespaced {
		request.Namespace = "any"
	}
	return entries.Where(func(entry webhooks.Entry) bool { return entry.Match(request) > webhooks.OtherOperation })
}

// byGroup indexes entries by the groups that their rules spell out. A rule on * is a policy engine's, and not about one kind.
func byGroup(entries webhooks.Entries) map[string]webhooks.Entries {
	index := map[string]webhooks.Entries{}
	for _, entry := range entries {
		var groups []string
		for _, rule := range entry.Rules {
			groups = append(groups, rule.APIGroups...)
		}
		slices.Sort(groups)
		for _, group := range slices.Compact(groups) {
			index[group] = append(index[group], entry)
		}
	}
	return index
}

// bypasses finds ways to store a custom object that no validating entry sees. Whether the handler has a rule to get round is not known.
func (j *judge) bypasses() {
	validators := byGroup(j.Entries.OfType(webhooks.Validating))
	for _, definition := range j.Definitions {
		entries := validators[definition.Resource.Group]
		var checked webhooks.Entries
		var unchecked []string
		for _, version := range where(definition.Versions, func(version inventory.Version) bool { return version.Served }) {
			onCreate := naming(entries, definition, admissionv1.Create, definition.Resource.WithVersion(version.Name))
			checked = append(checked, onCreate...)
			if len(onCreate) == 0 {
				unchecked = append(unchecked, version.Name)
			} else {
				j.changes(definition, version, entries, onCreate[0])
			}
		}
		if len(checked) > 0 && len(unchecked) > 0 {
			j.risk("no-bypass", j.HolderOf(checked[0]), wayRound(definition, checked[0], "in the version "+some(unchecked)),
				"Set the entry's matchPolicy to Equivalent, or name every served version in its rule.")
		}
	}
}

func (j *judge) changes(definition *inventory.Definition, version inventory.Version, entries webhooks.Entries, onCreate webhooks.Entry) {
	whole := definition.Resource.WithVersion(version.Name)
	scale := whole.GroupVersion().WithResource(whole.Resource + "/scale")
	seesUpdates := len(naming(entries, definition, admissionv1.Update, whole)) > 0
	switch {
	// Operations that were picked so are seldom about the object's content.
	case !seesUpdates && len(naming(entries, definition, admissionv1.Delete, whole)) > 0:
		j.unseen("no-bypass", j.HolderOf(onCreate), "%s is called on CREATE and DELETE alone; whether an update gets round a rule was not judged", onCreate)
	case !seesUpdates:
		j.risk("no-bypass", j.HolderOf(onCreate), wayRound(definition, onCreate, "on an update"), "Add UPDATE to the operations of the entry's rule.")
	case slices.Contains(version.Subresources, "scale") && len(naming(entries, definition, admissionv1.Update, scale)) == 0:
		j.risk("no-bypass", j.HolderOf(onCreate), wayRound(definition, onCreate, "for "+scale.Resource),
			fmt.Sprintf("If the handler has a rule on the replicas, add an entry for UPDATE on %s, or put the limit into the CRD's schema.", scale.Resource))
	}
}

func wayRound(definition *inventory.Definition, onCreate webhooks.Entry, how string) error {
	return assert.Wanted(fmt.Sprintf("what %s denies of a new %s to be denied %s too", onCreate, definition.Kind, how), "no validating entry for that")
}

// failsOpen finds a webhook of which nothing fails closed. Where some entries do, the others may well deny nothing.
func (j *judge) failsOpen() {
	const check = "outage-fails-closed"
	for _, backend := range j.Backends {
		admission := backend.Entries.OfType(webhooks.Validating, webhooks.Mutating)
		switch open := admission.OfType(webhooks.Validating).Where(webhooks.Entry.FailsOpen); {
		case len(open) == 0:
		case len(admission.Where(webhooks.Entry.FailsOpen)) < len(admission):
			j.unseen(check, j.HolderOf(open[0]), "failurePolicy is Ignore in %s; whether that lets an invalid object in was not judged", some(open))
		default:
			j.add(Risk, check, j.HolderOf(open[0]),
				assert.Wanted("an invalid object to be kept out while the webhook is down", "failurePolicy Ignore in %s", some(open)))
		}
	}
}
