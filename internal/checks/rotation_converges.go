package checks

import (
	"context"
	"crypto/x509"
	"fmt"

	"github.com/hookproof/hookproof/internal/owners"
	"github.com/hookproof/hookproof/internal/pki"
)

var rotationConverges = &Check{
	ID: "rotation-converges", Level: Required, Effect: Disrupts, Needs: needsWorking("secret-mounted"),
	Holds:      "Twice over, once with a new CA where the owner can, the Secret and every pod get a new leaf, and trust and rejection hold again.",
	How:        "Asks the owner for a renewal, and compares by fingerprint what each pod serves with the Secret. Neither the first leaf nor one that the harness planted counts.",
	Why:        "The first renewal comes months after the install, when nobody is looking. A broken watch may deliver one change and no second.",
	InTheField: "The pair is read once at start. The file watch is lost when the files are swapped. The bundle is written only when it is empty.",
	Remedy:     "Reload the pair whenever its files change, and write the current CA into every entry whenever it differs.",
	Skip:       unless(owners.RenewsOnRequest),
	Run: func(ctx context.Context, t *Trial) (string, error) {
		var seen []*x509.Certificate
		before := t.Start
		for round, newCA := range []bool{false, true} {
			after, leaves, err := renew(ctx, t, before, newCA, seen)
			if err != nil {
				return "", fmt.Errorf("renewal %d: %w", round+1, err)
			}
			how := "with no restart"
			if undisturbed(before.Pods(), after.Pods()) != nil {
				how = "through new or restarted pods"
			}
			for _, backend := range after.Backends {
				t.Notef("renewal %d: %s serves %s, %s; the bundle holds %s", round+1, backend,
					pki.Describe(backend.Leaves()...), how, pki.Describe(pki.Parse(backend.Entries[0].Bundle())...))
			}
			before, seen = after, leaves
		}
		return "2 renewals reached every pod and bundle", nil
	},
}
