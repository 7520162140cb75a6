package checks

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var userSecretUntouched = &check.Check{
	ID: "user-secret-untouched", Level: check.Required, Effect: check.Disrupts, Needs: working, NeedsWebhook: true,
	Holds:      "A Secret that the user supplied is never rewritten.",
	How:        "Supplies a certificate that is about to expire, restarts the operator and applies the release again, with a watch on the Secret.",
	Why:        "The user's pair may be the only one that their policy allows, and the only copy of its key.",
	InTheField: "The built-in renewal stays on in bring-your-own mode, and replaces the pair when it nears its end.",
	Remedy:     "Turn renewal off when the user supplies the Secret, and take write access to it out of the role.",
	Skip: func(facts check.Facts) string {
		if !slices.ContainsFunc(facts.Owners, func(owner webhooks.Owner) bool { return owner.SuppliedByUser }) {
			return "the user supplies no Secret"
		}
		return ""
	},
	Run: func(ctx context.Context, t *check.T) (string, error) {
		backend := lists.First(t.Start.Backends, func(backend *webhooks.Backend) bool { return backend.Owner.SuppliedByUser })
		if backend == nil {
			return "", check.NotRun("no Service has the user's Secret any more")
		}
		if err := isAsSupplied(backend.SecretName, backend.Secret.Data, t.Facts()); err != nil {
			return "", err
		}
		expiring, err := t.Extras().Supply(ctx, true)
		// The first write is the harness's own.
		if err := cmp.Or(leftAlone(expiring, backend, t.Facts()), err); err != nil {
			return "", err
		}
		for _, provocation := range []check.Action{check.Restart{}, check.Reapply, check.Idle{Period: t.Facts().Timeouts.Idle / 2}} {
			record, err := t.Act(ctx, provocation)
			if err := cmp.Or(startsAsSupplied(record, backend, t.Facts()), leftAlone(record, backend, t.Facts()), err); err != nil {
				return "", err
			}
		}
		_, err = t.Extras().Supply(ctx, false)
		return "a Secret about to expire was left alone through a restart and a re-apply", err
	},
}

// startsAsSupplied finds a write that fell between two actions.
func startsAsSupplied(record *check.Record, backend *webhooks.Backend, facts check.Facts) error {
	if record.Start == nil || record.Start.Backend(backend.Endpoint) == nil {
		return nil
	}
	secret := record.Start.Backend(backend.Endpoint).Secret
	if secret == nil {
		return assert.Wanted("Secret "+backend.SecretName+" left alone", "that it was deleted")
	}
	return isAsSupplied(secret.Name, secret.Data, facts)
}

func leftAlone(record *check.Record, backend *webhooks.Backend, facts check.Facts) error {
	for _, write := range record.Writes {
		if write.Ref != backend.SecretRef() {
			continue
		}
		if write.After == nil {
			return assert.Wanted("Secret "+backend.SecretName+" left alone", "that it was deleted")
		}
		if keepsTrustData(write) {
			continue
		}
		if err := isAsSupplied(backend.SecretName, write.After.Data, facts); err != nil {
			return err
		}
	}
	return nil
}

func isAsSupplied(name string, data map[string][]byte, facts check.Facts) error {
	isSame := bytes.Equal
	if values := facts.Scenario.Certificates.Values; values != nil && values.Cert != "" {
		// The chart has made the Secret, and may have trimmed the pair and added the CA.
		isSame = func(a, b []byte) bool { return bytes.Equal(bytes.TrimSpace(a), bytes.TrimSpace(b)) }
		data = maps.Clone(data)
		maps.DeleteFunc(data, func(key string, _ []byte) bool { return facts.Supplied[key] == nil })
	}
	if !maps.EqualFunc(data, facts.Supplied, isSame) {
		return assert.Wanted("Secret "+name+" as the user wrote it", "that it was rewritten")
	}
	return nil
}
