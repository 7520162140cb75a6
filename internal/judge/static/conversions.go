package static

import (
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/pkg/assert"
)

// conversions finds, among the kinds that the entries see, fields that are pruned on the way to storage.
func (j *judge) conversions() {
	const check = "conversion-round-trips"
	entries := indexByResource(j.Entries)
	for _, definition := range j.Definitions {
		storage := lists.First(definition.Versions, func(version inventory.Version) bool { return version.Storage })
		if definition.Converts || !storage.Storage {
			continue
		}
		for _, version := range definition.Versions {
			isSeen := len(naming(entries.about(definition), definition, admissionv1.Create, definition.Resource.WithVersion(version.Name))) > 0
			if !version.Served || version.Storage || !isSeen {
				continue
			}
			switch lost := pruned(objects.MapAt(version.Schema, "properties", "spec"), objects.MapAt(storage.Schema, "properties", "spec"), "spec"); {
			case len(lost) == 0:
			case j.SomeMay(inventory.Change, objects.Ref{Resource: objects.CRDs, Name: definition.Object.GetName()}):
				j.unseen(check, definition.Object, "its versions differ, and the package's pods may add a conversion webhook; whether they do was not judged")
			default:
				err := assert.Wanted("a conversion webhook, since "+version.Name+" has "+some(lost), "the strategy None, and no place for that in the stored version %s", storage.Name)
				j.fault(check, definition.Object, err, "Set the CRD's conversion strategy to Webhook, or stop serving the version.")
			}
		}
	}
}

// pruned lists the fields of one schema for which another has no place.
func pruned(written, stored map[string]any, path string) (lost []string) {
	if stored == nil || stored["x-kubernetes-preserve-unknown-fields"] == true || stored["additionalProperties"] != nil {
		return nil
	}
	if items, isList := written["items"].(map[string]any); isList {
		return pruned(items, objects.MapAt(stored, "items"), path+"[]")
	}
	properties, places := objects.MapAt(written, "properties"), objects.MapAt(stored, "properties")
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if objects.MapAt(places, name) == nil {
			lost = append(lost, path+"."+name)
		}
		lost = append(lost, pruned(objects.MapAt(properties, name), objects.MapAt(places, name), path+"."+name)...)
	}
	return lost
}
