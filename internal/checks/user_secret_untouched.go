package checks

import (
	"bytes"
	"cmp"
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/await"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/owners"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/pkg/assert"
)

var userSecretUntouched = &Check{
	ID: "user-secret-untouched", Level: Required, Effect: Plants, Needs: working,
	Holds:      "A Secret that the user supplied is never rewritten.",
	How:        "Supplies a certificate that is about to expire, restarts the operator and applies the release again, with a watch on the Secret.",
	Why:        "The user's pair may be the only one that their policy allows, and the only copy of its key.",
	InTheField: "The built-in renewal stays on in bring-your-own mode, and replaces the pair when it nears its end.",
	Remedy:     "Turn renewal off when the user supplies the Secret, and take write access to it out of the role.",
	Skip: func(s *subject.Subject) string {
		if _, supplied := s.Owner.(owners.Supplier); !supplied {
			return "the user supplies no Secret"
		}
		return ""
	},
	Run: func(ctx context.Context, t *Trial) (string, error) {
		user, backend := t.Owner.(owners.Supplier), t.Start.Backends[0]
		if err := isAsSupplied(backend.SecretName, backend.Secret.Data, user); err != nil {
			return "", err
		}
		stop, err := probe.Record(ctx, t.Kube, []objects.Ref{backend.SecretRef()})
		if err != nil {
			return "", err
		}
		provokeErr := provokeRewrite(ctx, t, user)
		writes, err := stop()
		for _, write := range writes {
			if write.After == nil {
				return "", assert.Wanted("Secret "+backend.SecretName+" left alone", "it deleted")
			}
			secret, err := objects.As[corev1.Secret](write.After)
			if err != nil {
				return "", err
			}
			if !maps.EqualFunc(secret.Data, backend.Secret.Data, bytes.Equal) {
				if err := isAsSupplied(secret.Name, secret.Data, user); err != nil {
					return "", err
				}
			}
		}
		if err := cmp.Or(provokeErr, err); err != nil {
			return "", err
		}
		_, err = t.Owner.Renew(ctx, t.Env(), backend, false)
		return "a Secret about to expire was left alone through a restart and a re-apply", err
	},
}

func isAsSupplied(name string, data map[string][]byte, user owners.Supplier) error {
	if !maps.EqualFunc(data, user.Supplied(), bytes.Equal) {
		return assert.Wanted("Secret "+name+" as the user wrote it", "it rewritten")
	}
	return nil
}

func provokeRewrite(ctx context.Context, t *Trial, user owners.Supplier) error {
	if err := user.SupplyExpiring(ctx, t.Env()); err != nil {
		return err
	}
	if _, err := restart(ctx, t, t.Start, false); err != nil {
		return err
	}
	if err := t.Reapply(ctx); err != nil {
		return err
	}
	return await.Pause(ctx, t.Timeouts().Idle/2)
}
