package checks

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/owners"
	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/scenario"
)

var secretDamageHeals = &Check{
	ID: "secret-damage-heals", Level: Recommended, Effect: Plants, Needs: working,
	Holds:      "A damaged Secret is repaired, and a restarted pod serves it.",
	How:        "In turn it empties the pair, fills it with text that is not PEM, puts in a key that does not fit, and puts in an unrelated CA.",
	Why:        "As with a lost Secret, the running pod hides the damage until it restarts.",
	InTheField: "Applying a manifest again blanks the Secret. The renewal code looks only at the certificate's end date, or crashes on what it cannot parse.",
	Remedy:     "Treat any Secret whose key, leaf and CA do not verify together as missing, and replace it.",
	Skip:       unless(owners.RepairsSecret),
	Steps: []Step{
		{Name: "empty", Run: damages(func(keys scenario.Keys, _, _ []byte) map[string][]byte {
			return map[string][]byte{keys.Cert: {}, keys.Key: {}}
		})},
		{Name: "garbage", Run: damages(func(keys scenario.Keys, _, _ []byte) map[string][]byte {
			return map[string][]byte{keys.Cert: []byte("not a certificate"), keys.Key: []byte("not a key")}
		})},
		{Name: "key", Run: damages(func(keys scenario.Keys, _, foreignKey []byte) map[string][]byte {
			return map[string][]byte{keys.Key: foreignKey}
		})},
		{Name: "ca", Skip: unless(owners.RepairsStoredCA), Run: damages(func(keys scenario.Keys, foreignCA, _ []byte) map[string][]byte {
			return map[string][]byte{keys.CA: foreignCA}
		})},
	},
}

func damages(damage func(keys scenario.Keys, foreignCA, foreignKey []byte) map[string][]byte) Body {
	return healsSecret(func(ctx context.Context, t *Trial, backend *probe.Backend) error {
		foreign, err := pki.Foreign()
		if err != nil {
			return err
		}
		key, err := foreign.KeyPEM()
		if err != nil {
			return err
		}
		data := damage(backend.Keys, pki.Encode(foreign.Cert), key)
		for name := range data {
			if backend.Stored(name) == nil {
				return skipped("the Secret has no key " + name)
			}
		}
		return t.Kube.Patch(ctx, backend.SecretRef(), types.MergePatchType, kube.Nested(data, "data"))
	})
}
