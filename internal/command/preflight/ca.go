package preflight

import (
	"bytes"
	"context"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/internal/operator/install/helm"
	"github.com/hookproof/hookproof/internal/platform/addons"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// maxMarked bounds the renders in the search for the CA's value.
const maxMarked = 100

func (f *flight) mayNeedCA() bool {
	certificates := f.Scenario.Certificates
	return f.Scenario.Webhooks && certificates.Owner == webhooks.OwnerUser && certificates.Values == nil
}

// supplyCA is for the owner user, whose CA the harness makes. It gives each value a marker in turn, and looks
// whether that comes out as the bundle of an entry that nothing else fills.
func (f *flight) supplyCA(ctx context.Context) error {
	base := f.try()
	inv, err := f.read(base.shipped)
	if base.err != nil || err != nil {
		return nil // the later steps, or the install, report that
	}
	unfilled := len(unfilledEntries(inv))
	if unfilled == 0 {
		return nil
	}
	marker, err := pki.NewCA("marker", time.Now().Add(time.Hour))
	if err != nil {
		return err
	}
	plain := pki.Encode(marker.Cert)
	encoded := base64.StdEncoding.EncodeToString(plain)
	// A chart that wants base64 passes the marker on, and one that wants PEM encodes it again.
	var wantBase64, wantPEM []string
	for _, name := range f.textValues() {
		if unfilled <= 0 || ctx.Err() != nil {
			break
		}
		marked := f.try(append(slices.Clone(base.set), name+"="+encoded)...)
		entries, _ := webhooks.EntriesOf(marked.shipped...) // with another value marked, they may be malformed
		if reached := countBundles(entries, plain); reached > 0 {
			wantBase64, unfilled = append(wantBase64, name), unfilled-reached
		} else if reached := countBundles(entries, []byte(encoded)); reached > 0 {
			wantPEM, unfilled = append(wantPEM, name), unfilled-reached
		}
	}
	switch {
	case len(wantBase64) > 0:
		f.supplies.Values = &scenario.CertificateValues{CA: strings.Join(wantBase64, ","), Base64: []string{"ca"}}
	case len(wantPEM) > 0:
		f.supplies.Values = &scenario.CertificateValues{CA: strings.Join(wantPEM, ",")}
	default:
		return nil
	}
	f.Edits.Notef("gave the chart hookproof's CA as the value %s", f.supplies.Values.CA)
	return f.UseCertificateValues(f.supplies.Values)
}

// unfilledEntries are those that no annotation and no pod gives a bundle.
func unfilledEntries(inv *inventory.Inventory) webhooks.Entries {
	return inv.Entries.Where(func(entry webhooks.Entry) bool {
		holder := inv.HolderOf(entry)
		isInjected := holder != nil && slices.ContainsFunc(addons.All(), func(addon addons.Addon) bool { return addon.Injects(holder) })
		return !isInjected && !inv.SomeMay(inventory.Change, entry.Holder)
	})
}

func countBundles(entries webhooks.Entries, marker []byte) int {
	return lists.Count(entries, func(entry webhooks.Entry) bool {
		return bytes.Equal(bytes.TrimSpace(entry.Bundle()), bytes.TrimSpace(marker))
	})
}

// textValues lists those that could take a CA. The ones that templates use nearest to a caBundle come first.
func (f *flight) textValues() (names []string) {
	for _, value := range helm.ValuesNear(f.Path, "caBundle") {
		if _, isText := value.Value.(string); isText || value.Value == nil {
			names = append(names, value.Name)
		}
	}
	return names[:min(len(names), maxMarked)]
}
