package checks

import (
	"bytes"
	"context"
	"crypto/x509"
	"fmt"
	"slices"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var reinstallWorks = &check.Check{
	ID: "reinstall-works", Level: check.Required, Effect: check.Replaces, Follows: "installs-with-wait", GuardsEntries: true, Needs: working,
	Holds:      "A reinstall over the leftovers works, with the same entries and rules, and two clean installs share no key.",
	How:        "Compares the public keys of two installs on a cleared cluster. Then it uninstalls, and installs again at once, over whatever is left.",
	Why:        "Uninstall and install again is what people try first. And a key that ships in the chart is known to everyone.",
	InTheField: "A Secret or a configuration survives, and the next install trips over it or trusts it. A built-in pair is the default.",
	Remedy:     "Validate what the last install left, and replace what does not fit.",
	Skip:       unlessInstalls,
	Run: func(ctx context.Context, t *check.T) (string, error) {
		second, err := secondInstall(ctx, t)
		if err != nil {
			// There are no leftovers yet, so this check's own remedy would mislead.
			return "", remedy.With(fmt.Errorf("a second clean install: %w", err), remedy.Of(err))
		}
		for _, certificate := range second.OwnCertificates() {
			sameKey := func(first *x509.Certificate) bool {
				return bytes.Equal(first.RawSubjectPublicKeyInfo, certificate.RawSubjectPublicKeyInfo)
			}
			if slices.ContainsFunc(t.Facts().FirstCertificates(), sameKey) {
				err := assert.Wanted("a key of its own for each clean install", "the same key twice, in %s", pki.Describe(certificate))
				return "", remedy.With(err, "Generate keys at install time, and ship none in the package or the image.")
			}
		}
		if _, err := t.Act(ctx, check.Uninstall{}); err != nil {
			return "", err
		}
		if _, err := installAndSettle(ctx, t, check.Install{OverLeftovers: true, Again: true}, check.Settle{Proven: true}); err != nil {
			return "", fmt.Errorf("the reinstall over the leftovers: %w", err)
		}
		if t.Facts().HasOnlyPolicies() {
			return "a reinstall over the leftovers works", nil
		}
		return "a reinstall over the leftovers works, and two clean installs share no key", nil
	},
}

func secondInstall(ctx context.Context, t *check.T) (*webhooks.Snapshot, error) {
	if t.Follows {
		return t.Start, nil
	}
	return installAndSettle(ctx, t, check.Install{Again: true}, check.Settle{})
}

func installAndSettle(ctx context.Context, t *check.T, install check.Action, settle check.Settle) (*webhooks.Snapshot, error) {
	if _, err := t.Act(ctx, install); err != nil {
		return nil, err
	}
	record, err := t.Act(ctx, settle)
	return record.End, err
}
