package preflight

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/internal/platform/addons"
)

// supplyAddons brings those that an annotation needs, unless the scenario has them anyway.
func (f *flight) supplyAddons(inv *inventory.Inventory, shipped []*unstructured.Unstructured) {
	all := slices.Concat(f.Prerequisites, shipped)
	// OLM fills a bundle's entries itself, whatever is left in its CRDs.
	if !f.isBundle() && slices.ContainsFunc(all, addons.CertManager.Injects) && !addons.CertManager.IsAmong(all) {
		f.supplyAddon(addons.CertManager, all)
	}
	if f.needsServiceCA(inv) {
		f.supplyAddon(addons.ServiceCA, all)
	}
}

func (f *flight) supplyAddon(addon addons.Addon, all []*unstructured.Unstructured) {
	if f.Scenario.Certificates.Owner == addon.Name || slices.Contains(f.Scenario.Addons, addon.Name) || addon.ServesAny(all) {
		return
	}
	f.supplies.Addons = append(f.supplies.Addons, addon)
	f.Edits.Notef("added the add-on %s, which an annotation of the package needs", addon.Name)
}

// needsServiceCA holds only where nothing else does its work. A package that is also meant for OpenShift has
// the annotations beside its usual way, and the service CA would write over what the scenario's owner makes.
func (f *flight) needsServiceCA(inv *inventory.Inventory) bool {
	if slices.ContainsFunc(needsOf(inv), func(n need) bool { return f.isLeftToServiceCA(inv, n) }) {
		return true
	}
	isAsking := func(entry webhooks.Entry) bool {
		holder := inv.HolderOf(entry)
		return holder != nil && addons.ServiceCA.Injects(holder) && !addons.CertManager.Injects(holder)
	}
	// The scenario's owner serves at least one Service, so only a further one can be the service CA's.
	isOwners := func(backend *inventory.Backend) bool { return !slices.ContainsFunc(backend.Entries, isAsking) }
	return slices.ContainsFunc(inv.Entries, isAsking) && slices.ContainsFunc(inv.Backends, isOwners)
}

func (f *flight) isLeftToServiceCA(inv *inventory.Inventory, n need) bool {
	if shipped := inv.Find(n.kind, n.namespace(), n.name); shipped != nil {
		return addons.ServiceCA.Injects(shipped)
	}
	asking := inv.Asking(n.namespace(), n.name)
	isOthers := func(object *unstructured.Unstructured) bool { return object.GetKind() != "Service" }
	if n.kind != secret || len(asking) == 0 || slices.ContainsFunc(asking, isOthers) {
		return false
	}
	isOLMs := f.isBundle() && n.isAboutPair
	return !isOLMs && n.name != f.Scenario.Certificates.Secret && !f.hasMaker(inv, n)
}
