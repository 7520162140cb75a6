package checks

import (
	"bytes"
	"context"
	"fmt"

	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/pkg/assert"
)

var reinstallWorks = &Check{
	ID: "reinstall-works", Level: Required, Effect: Replaces, Needs: working,
	Holds:      "A reinstall over the leftovers works, and two clean installs share no key.",
	How:        "Compares the public keys of two installs on a cleared cluster. Then it uninstalls, and installs again at once, over whatever is left.",
	Why:        "Uninstall and install again is what people try first. And a key that ships in the chart is known to everyone.",
	InTheField: "A Secret or a configuration survives, and the next install trips over it or trusts it. A built-in pair is the default.",
	Remedy:     "Validate leftovers and replace those that do not fit. Generate keys at install time.",
	Skip:       unlessPath(install.Installs),
	Run: func(ctx context.Context, t *Trial) (string, error) {
		if err := t.InstallHealthy(ctx); err != nil {
			return "", fmt.Errorf("a second clean install: %w", err)
		}
		second, err := t.Observer.Snapshot(ctx)
		if err != nil {
			return "", err
		}
		for _, certificate := range t.OwnCertificates(second) {
			for _, first := range t.FirstCertificates {
				if bytes.Equal(first.RawSubjectPublicKeyInfo, certificate.RawSubjectPublicKeyInfo) {
					return "", assert.Wanted("a key of its own for each clean install", "the same key twice, in %s", pki.Describe(certificate))
				}
			}
		}
		if err := t.Uninstall(ctx); err != nil {
			return "", err
		}
		// A stale bundle here is this check's finding, and not ready-implies-serving's as well.
		t.Readiness.Pause(true)
		if err = t.InstallHealthy(ctx); err == nil {
			_, err = t.AwaitProven(ctx, "admission to work")
		}
		if err != nil {
			return "", fmt.Errorf("the reinstall over the leftovers: %w", err)
		}
		return "a reinstall over the leftovers works, and two clean installs share no key", nil
	},
}
