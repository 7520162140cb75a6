package owners

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/command"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// operator makes its own certificates. Unless the scenario names a trigger, it is asked for a
// renewal the way time would ask.
type operator struct {
	inSecret
	trigger    scenario.Trigger
	secretless bool
}

func newOperator(certificates scenario.Certificates) (Owner, error) {
	o := operator{trigger: scenario.Trigger{Secret: "age"}, secretless: certificates.Secret == scenario.NoSecret}
	if certificates.Renew != nil {
		o.trigger = *certificates.Renew
	} else if o.secretless {
		o.trigger = scenario.Trigger{Restart: true}
	}
	if o.secretless && (o.trigger.Secret != "" || o.trigger.Patch != nil) {
		return nil, errors.New("with `secret: none`, renew can only run a command or restart")
	}
	return o, nil
}

func (o operator) Traits() Traits {
	if o.secretless {
		return Traits{Lacks: lacking("the pair lives only in the container", RenewsLeaf, RenewsCA, RepairsSecret, RepairsStoredCA)}
	}
	return Traits{MakesCA: true}
}

func (o operator) Renew(ctx context.Context, env Env, backend *probe.Backend, newCA bool) (Renewal, error) {
	renewal, err := o.changeSecret(ctx, env, backend, newCA)
	if err == nil && o.trigger.Patch != nil {
		err = env.Kube.Patch(ctx, backend.SecretRef(), types.MergePatchType, o.trigger.Patch)
	}
	if words := o.trigger.Command; err == nil && len(words) > 0 {
		_, err = command.Command{Program: words[0], Args: words[1:], Dir: env.Dir, Env: []string{"KUBECONFIG=" + env.Kube.Kubeconfig}, OwnGroup: true}.Run(ctx)
	}
	if err == nil && o.trigger.Restart {
		err = env.Restart(ctx)
	}
	return renewal, err
}

func (o operator) changeSecret(ctx context.Context, env Env, backend *probe.Backend, newCA bool) (Renewal, error) {
	switch o.trigger.Secret {
	case "delete":
		return Renewal{}, env.Kube.Delete(ctx, backend.SecretRef())
	case "empty":
		emptied := map[string]string{}
		for key := range backend.Secret.Data {
			emptied[key] = ""
		}
		return Renewal{}, env.Kube.Patch(ctx, backend.SecretRef(), types.MergePatchType, kube.Nested(emptied, "data"))
	case "age":
		if storedSigner(backend) == nil {
			return Renewal{}, NoTrigger("the Secret has no CA key under " + backend.Keys.CAKey + " to re-sign with; " +
				"name it in certificates.keys.caKey, or name a trigger such as `certificates.renew: {secret: delete}`")
		}
		planted, err := redate(ctx, env, backend, soon(), newCA, nil)
		return Renewal{Planted: planted, NewCA: len(planted) > 1}, err
	}
	return Renewal{}, nil
}

// Expire also ages an operator that goes by an annotation, as the scenario's patch does.
func (o operator) Expire(ctx context.Context, env Env, backend *probe.Backend, ca bool) error {
	_, err := redate(ctx, env, backend, expired(), ca, o.trigger.Patch)
	return err
}
