package preflight

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
)

// findUnmade finds the Secrets and ConfigMaps that a pod needs, that nothing makes, and that the owner does not explain.
func (f *flight) findUnmade(ctx context.Context, inv *inventory.Inventory) {
	if f.options.HasOwnSetUp {
		return
	}
	said := map[string]bool{}
	for _, n := range needsOf(inv) {
		id := n.ref().String() + " " + n.namespace()
		if said[id] || f.isFromCluster(n) || f.isShipped(inv, n) || f.hasMaker(inv, n) || f.ownerExplains(inv, n) {
			continue
		}
		said[id] = true
		f.lackObject(ctx, inv, n)
	}
}

func (f *flight) isFromCluster(n need) bool {
	if f.options.IsGuest && n.namespace() != f.Path.Describe().Namespace {
		return true
	}
	return n.kind == configMap && (n.name == "kube-root-ca.crt" || n.namespace() == metav1.NamespaceSystem)
}

// isShipped also holds if an object asks a controller for it. Nothing stands behind a stand-in CRD.
func (f *flight) isShipped(inv *inventory.Inventory, n need) bool {
	if inv.Find(n.kind, n.namespace(), n.name) != nil {
		return true
	}
	return slices.ContainsFunc(inv.Asking(n.namespace(), n.name), func(asking *unstructured.Unstructured) bool {
		hasStandIn := slices.ContainsFunc(f.supplies.StandIns, func(crd *unstructured.Unstructured) bool {
			return inventory.DefinitionOf(crd).Resource.Group == asking.GroupVersionKind().Group
		})
		return !hasStandIn || f.options.IsGuest
	})
}

// hasMaker reports whether a container that can start without the object may create it, be that a prerequisite's.
func (f *flight) hasMaker(inv *inventory.Inventory, n need) bool {
	isAble := func(from *inventory.Inventory) bool {
		return slices.ContainsFunc(from.Workloads, func(workload *inventory.Workload) bool {
			waits := slices.ContainsFunc(needsOfPod(workload), func(own need) bool { return own.ref() == n.ref() && !own.comesLate })
			return !waits && from.May(workload, inventory.Create, n.ref())
		})
	}
	if isAble(inv) {
		return true
	}
	beside, err := inventory.Read(inventory.Source{Objects: f.Prerequisites, Namespace: inv.Namespace})
	return err != nil || isAble(beside)
}

// ownerExplains reports whether the Secret may be the serving one, and the scenario's owner has the means to make that.
// If it never comes, the operator is at fault.
func (f *flight) ownerExplains(inv *inventory.Inventory, n need) bool {
	certificates := f.Scenario.Certificates
	isDeclared := n.kind == secret && n.name == certificates.Secret
	if !f.Scenario.Webhooks {
		return n.mayBePair // with webhooks off, no pod should wait for one
	}
	if !isDeclared && !n.mayBePair {
		return false
	}
	switch certificates.Owner {
	case webhooks.OwnerUser:
		return isDeclared
	case webhooks.OwnerOperator:
		return (isDeclared || certificates.Secret == "") && inv.SomeMay(inventory.Create, n.ref())
	case webhooks.OwnerCertManager:
		return len(inv.Certificates) > 0
	case webhooks.OwnerServiceCA:
		return slices.ContainsFunc(inv.Services, func(service *corev1.Service) bool { return webhooks.AskedOfServiceCA(service) != "" })
	case webhooks.OwnerInstaller:
		isSecret := func(object *unstructured.Unstructured) bool { return object.GetKind() == secret }
		hasMeans := slices.ContainsFunc(inv.Objects, isSecret) || slices.ContainsFunc(inv.Workloads, (*inventory.Workload).RunsOnce)
		// Where the pods may make it, secret-valid says whose it really is.
		return hasMeans || inv.SomeMay(inventory.Create, n.ref())
	}
	return true
}

func (f *flight) lackObject(ctx context.Context, inv *inventory.Inventory, n need) {
	problem := fmt.Sprintf("%s cannot start without the %s %s, and nothing makes it; ", n.workload, n.kind, n.name)
	if f.isChart() && n.isAboutPair {
		set := f.findSwitches(ctx, func(with *inventory.Inventory) bool { return f.isShipped(with, n) || f.hasMaker(with, n) })
		if set != nil {
			f.lack(problem+"the chart does with these values, for which certificates.owner may have to change:", setLines(set), "install", "helm")
			return
		}
	}
	if n.isAboutPair && !f.hasServingSecret(inv) {
		f.lack(problem+"if it holds the serving certificate, have hookproof make it:", "certificates:\n  owner: user\n  secret: "+strconv.Quote(n.name), "certificates")
		return
	}
	f.lack(problem+"save these lines in a file, with values of your own, and list that under `prerequisites`:", manifestOf(n, inv.Namespace), "prerequisites")
}

// hasServingSecret reports whether the pods have the one that the scenario names.
func (f *flight) hasServingSecret(inv *inventory.Inventory) bool {
	return slices.ContainsFunc(inv.Workloads, func(workload *inventory.Workload) bool { return workload.Reads(f.Scenario.Certificates.Secret) })
}

// manifestOf leaves the install's namespace out, so that the object follows a relocated install.
func manifestOf(n need, home string) string {
	lines := []string{"apiVersion: v1", "kind: " + n.kind, "metadata:", "  name: " + strconv.Quote(n.name)}
	if n.namespace() != home {
		lines = append(lines, "  namespace: "+strconv.Quote(n.namespace()))
	}
	lines = append(lines, map[string]string{secret: "stringData:", configMap: "data:"}[n.kind])
	if len(n.keys) == 0 {
		lines = append(lines, "  KEY: "+anyValue)
	}
	for _, key := range n.keys {
		lines = append(lines, "  "+strconv.Quote(key)+": "+anyValue)
	}
	return strings.Join(lines, "\n")
}
