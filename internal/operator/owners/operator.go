package owners

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/host/command"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// operator makes its own certificates. Unless the scenario names a trigger, one is sought.
type operator struct {
	inSecret
	named *scenario.Trigger
	// found has the triggers that have worked, by the names of their Secrets.
	found      map[string]scenario.Trigger
	secretless bool
}

func newOperator(certificates scenario.Certificates) (Owner, error) {
	o := operator{named: certificates.Renew, found: map[string]scenario.Trigger{}, secretless: certificates.Secret == scenario.NoSecret}
	if !o.secretless {
		return o, nil
	}
	o.named = cmp.Or(o.named, &scenario.Trigger{Restart: true})
	if o.named.Secret != "" || o.named.Patch != nil {
		return nil, errors.New("with `secret: none`, renew can only run a command or restart")
	}
	return o, nil
}

func (o operator) Traits() Traits {
	if o.secretless {
		lacks := lacking("the pair lives only in the container", webhooks.RenewsLeaf, webhooks.RenewsCA, webhooks.RepairsSecret, webhooks.RepairsStoredCA)
		return Traits{Owner: webhooks.Owner{Name: webhooks.OwnerOperator, Lacks: lacks}}
	}
	return Traits{Owner: webhooks.Owner{Name: webhooks.OwnerOperator, HasSecret: true, MakesCA: true}}
}

func (o operator) Renew(ctx context.Context, env Env, backend *webhooks.Backend, newCA bool) (webhooks.Renewal, error) {
	trigger, isKnown := o.triggerOf(backend)
	if !isKnown {
		trigger.Secret = "age"
	}
	renewal, err := changeSecret(ctx, env, backend, trigger.Secret, newCA)
	if err == nil && trigger.Patch != nil {
		err = env.Kube.Patch(ctx, backend.SecretRef(), types.MergePatchType, trigger.Patch)
	}
	if words := trigger.Command; err == nil && len(words) > 0 {
		_, err = command.Command{Program: words[0], Args: words[1:], Dir: env.Dir, Env: []string{"KUBECONFIG=" + env.Kube.Kubeconfig}, OwnGroup: true}.Run(ctx)
	}
	if err == nil && trigger.Restart {
		err = env.Restart(ctx)
	}
	return renewal, err
}

func changeSecret(ctx context.Context, env Env, backend *webhooks.Backend, change string, newCA bool) (webhooks.Renewal, error) {
	switch change {
	case "delete":
		return webhooks.Renewal{}, env.Kube.Delete(ctx, backend.SecretRef())
	case "empty":
		emptied := map[string]string{}
		for key := range backend.Secret.Data {
			emptied[key] = ""
		}
		return webhooks.Renewal{}, env.Kube.Patch(ctx, backend.SecretRef(), types.MergePatchType, kube.Nested(emptied, "data"))
	case "age":
		if storedSigner(backend) == nil {
			return webhooks.Renewal{}, check.NotRun("no Secret has the CA's key to re-sign with; " +
				"name it in certificates.keys.caKey, or name a trigger such as `certificates.renew: {secret: delete}`")
		}
		planted, err := redate(ctx, env, backend, soon(), newCA, nil)
		return webhooks.Renewal{Planted: planted, NewCA: len(planted) > 1}, err
	}
	return webhooks.Renewal{}, nil
}

// Expire writes nothing of the scenario's trigger, which would ask for the very renewal that the
// dates alone should bring. But an annotation that records the expiry is part of growing old.
func (o operator) Expire(ctx context.Context, env Env, backend *webhooks.Backend, ca bool) ([]string, error) {
	patch := expiryPatch(backend)
	if o.named != nil {
		patch = o.named.Patch
	}
	dates := expiryDates(backend.Secret, patch)
	_, err := redate(ctx, env, backend, expired(), ca, dates)
	return slices.Sorted(maps.Keys(dates)), err
}
