package checks

import (
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/scenario"
)

const replaceDamaged = "Treat any Secret whose key, leaf and CA do not verify together as missing, and replace it."

var secretDamageHeals = &check.Check{
	ID: "secret-damage-heals", Level: check.Recommended, Effect: check.Disrupts, Needs: working, NeedsWebhook: true,
	Holds:      "A damaged Secret is repaired, and a restarted pod serves it.",
	How:        "In turn it empties the pair, fills it with text that is not PEM, puts in a key that does not fit, and puts in an unrelated CA.",
	Why:        "As with a lost Secret, the running pod hides the damage until it restarts.",
	InTheField: "Applying a manifest again blanks the Secret. The renewal code looks only at the certificate's end date, or crashes on what it cannot parse.",
	Remedy:     replaceDamaged,
	Skip:       unless(webhooks.RepairsSecret),
	Steps: []check.Step{
		{Name: "empty", Run: damages(webhooks.RepairsSecret, func(keys scenario.Keys, _, _ []byte) map[string][]byte {
			return map[string][]byte{keys.Cert: {}, keys.Key: {}}
		})},
		{Name: "garbage", Run: damages(webhooks.RepairsSecret, func(keys scenario.Keys, _, _ []byte) map[string][]byte {
			return map[string][]byte{keys.Cert: []byte("not a certificate"), keys.Key: []byte("not a key")}
		})},
		{Name: "key", Run: damages(webhooks.RepairsSecret, func(keys scenario.Keys, _, foreignKey []byte) map[string][]byte {
			return map[string][]byte{keys.Key: foreignKey}
		})},
		{Name: "ca", Skip: unless(webhooks.RepairsStoredCA), Run: damages(webhooks.RepairsStoredCA, func(keys scenario.Keys, foreignCA, _ []byte) map[string][]byte {
			return map[string][]byte{keys.CA: foreignCA}
		})},
	},
}

func damages(promise webhooks.Promise, damage func(keys scenario.Keys, foreignCA, foreignKey []byte) map[string][]byte) check.Body {
	return healsSecret(promise, replaceDamaged, func(backend *webhooks.Backend) (check.Fault, error) {
		foreign, err := pki.Foreign()
		if err != nil {
			return nil, err
		}
		key, err := foreign.KeyPEM()
		if err != nil {
			return nil, err
		}
		data := damage(backend.Keys, pki.Encode(foreign.Cert), key)
		for name := range data {
			if backend.Stored(name) == nil {
				return nil, check.Skipped("Secret " + backend.SecretName + " has no key " + name)
			}
		}
		return check.DamagedSecret{Backend: backend, Data: data}, nil
	})
}
