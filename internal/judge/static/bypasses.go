package static

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/pkg/assert"
)

func requestFor(definition *inventory.Definition, operation admissionv1.OperationType, resource schema.GroupVersionResource) webhooks.Request {
	request := webhooks.Request{Operation: operation, Resource: resource}
	if definition.Namespaced {
		request.Namespace, request.NamespaceIsMadeUp = "any", true
	}
	return request
}

// naming returns the entries that may be called for an operation on a CRD's objects, whatever their selectors.
func naming(entries webhooks.Entries, definition *inventory.Definition, operation admissionv1.OperationType, resource schema.GroupVersionResource) webhooks.Entries {
	request := requestFor(definition, operation, resource)
	return entries.Where(func(entry webhooks.Entry) bool {
		if entry.Match(request) <= webhooks.OtherOperation {
			return false
		}
		met, undecided := entry.MeetsConditions(request)
		return met || undecided != nil
	})
}

// seesUpdates reports whether some entry may be called for an update. It notes where no entry is sure to be.
func (j *judge) seesUpdates(entries webhooks.Entries, definition *inventory.Definition, resource schema.GroupVersionResource) bool {
	named := naming(entries, definition, admissionv1.Update, resource)
	var undecided error
	for _, entry := range named {
		_, undecided = entry.MeetsConditions(requestFor(definition, admissionv1.Update, resource))
		if undecided == nil {
			return true
		}
	}
	if undecided != nil {
		j.unseen("no-bypass", j.HolderOf(named[len(named)-1]), "%w", undecided)
	}
	return len(named) > 0
}

// byResource holds entries under each group and resource that their rules spell out.
type byResource map[schema.GroupResource]webhooks.Entries

func indexByResource(entries webhooks.Entries) byResource {
	index := byResource{}
	for _, entry := range entries {
		listed := map[schema.GroupResource]bool{}
		for _, trigger := range entry.Triggers() {
			parent, _, _ := strings.Cut(trigger.Resource.Resource, "/")
			listed[schema.GroupResource{Group: trigger.Resource.Group, Resource: parent}] = true
		}
		for resource := range listed {
			index[resource] = append(index[resource], entry)
		}
	}
	return index
}

// about leaves out the rules on every group, which are a policy engine's and not about one kind.
func (index byResource) about(definition *inventory.Definition) webhooks.Entries {
	return slices.Concat(index[definition.Resource], index[schema.GroupResource{Group: definition.Resource.Group, Resource: "*"}])
}

// bypasses finds ways to store a custom object that no validating entry or policy sees. Whether the handler has a rule to get round is not known.
func (j *judge) bypasses() {
	validators := indexByResource(j.WithPolicies().OfType(webhooks.Validating))
	for _, definition := range j.Definitions {
		entries := validators.about(definition)
		var checked webhooks.Entries
		var unchecked []string
		for _, version := range lists.Where(definition.Versions, func(version inventory.Version) bool { return version.Served }) {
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
	seesUpdates := j.seesUpdates(entries, definition, whole)
	switch {
	// Operations that were picked so are seldom about the object's content.
	case !seesUpdates && len(naming(entries, definition, admissionv1.Delete, whole)) > 0:
		j.unseen("no-bypass", j.HolderOf(onCreate), "%s is called on CREATE and DELETE alone; whether an update gets round a rule was not judged", onCreate)
	case !seesUpdates:
		j.risk("no-bypass", j.HolderOf(onCreate), wayRound(definition, onCreate, "on an update"), "Add UPDATE to the operations of the entry's rule.")
	case slices.Contains(version.Subresources, "scale") && !j.seesUpdates(entries, definition, scale):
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
