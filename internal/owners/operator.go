package owners

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/command"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/webhooks"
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
		lacks := lacking("the pair lives only in the container", webhooks.RenewsLeaf, webhooks.RenewsCA, webhooks.RepairsSecret, webhooks.RepairsStoredCA)
		return Traits{Owner: webhooks.Owner{Name: webhooks.OwnerOperator, Lacks: lacks}}
	}
	return Traits{Owner: webhooks.Owner{Name: webhooks.OwnerOperator, HasSecret: true, MakesCA: true}}
}

func (o operator) Renew(ctx context.Context, env Env, backend *webhooks.Backend, newCA bool) (webhooks.Renewal, error) {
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

func (o operator) changeSecret(ctx context.Context, env Env, backend *webhooks.Backend, newCA bool) (webhooks.Renewal, error) {
	switch o.trigger.Secret {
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
	dates := expiryDates(backend.Secret, o.trigger.Patch)
	_, err := redate(ctx, env, backend, expired(), ca, dates)
	return slices.Sorted(maps.Keys(dates)), err
}

// expiryDates returns the annotations with which a patch moves a date of the Secret's into the past.
func expiryDates(secret *corev1.Secret, patch map[string]any) map[string]string {
	written, _, _ := unstructured.NestedFieldNoCopy(patch, "metadata", "annotations")
	annotations, _ := written.(map[string]any)
	dates := map[string]string{}
	for name, value := range annotations {
		text := fmt.Sprint(value)
		if date, isDate := value.(time.Time); isDate { // as YAML reads one without quotes
			text = date.Format(time.RFC3339)
		}
		recorded, recordsDate := parseDate(secret.Annotations[name])
		moved, setsDate := parseDate(text)
		if recordsDate && setsDate && recorded.After(time.Now()) && moved.Before(time.Now()) {
			dates[name] = text
		}
	}
	return dates
}

// parseDate reads the forms in which operators record an expiry.
func parseDate(text string) (time.Time, bool) {
	if seconds, err := strconv.ParseInt(text, 10, 64); err == nil {
		return time.Unix(seconds, 0), true
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly, time.RFC1123, "2006-01-02 15:04:05 -0700 MST"} {
		if date, err := time.Parse(layout, text); err == nil {
			return date, true
		}
	}
	return time.Time{}, false
}
