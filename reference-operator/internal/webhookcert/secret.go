package webhookcert

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Init is the work of the init container: it returns nil once the Secret holds a pair that can be
// served. The container's exit makes the kubelet refresh the mount, which otherwise takes a minute.
func Init(ctx context.Context, api client.Client, config Config) error {
	if config.Source == UserSecret {
		data := map[string][]byte{}
		for _, key := range []string{certKey, keyKey, caKey} {
			data[key], _ = os.ReadFile(filepath.Join(config.Dir, key)) // validate names a missing one
		}
		if _, err := validate(data, config.dnsName(), time.Now()); err != nil {
			return fmt.Errorf("the Secret %s cannot be served: %w", config.Secret, err)
		}
	}
	if config.Source != SelfSigned {
		return nil
	}
	// Of several replicas, one write wins; the others read again and find nothing to do.
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		secret, err := readSecret(ctx, api, config)
		if err != nil {
			return err
		}
		// Renewing a pair that works is left to the manager, which publishes between the steps.
		if _, err := validate(secret.Data, config.dnsName(), time.Now()); err == nil {
			return nil
		}
		return advance(ctx, api, config, secret)
	})
}

func readSecret(ctx context.Context, api client.Client, config Config) (*corev1.Secret, error) {
	secret, key := &corev1.Secret{}, client.ObjectKey{Namespace: config.Namespace, Name: config.Secret}
	err := api.Get(ctx, key, secret)
	if apierrors.IsNotFound(err) && config.Source == SelfSigned {
		// RBAC can limit an apply to one name, but not a create. The Secret starts empty because an
		// apply would overwrite the pair of a replica that came first.
		if err = api.Apply(ctx, corev1ac.Secret(key.Name, key.Namespace), client.FieldOwner(fieldManager)); err == nil {
			err = api.Get(ctx, key, secret)
		}
	}
	return secret, err
}

// advance takes the next step of the renewal, if one is due.
func advance(ctx context.Context, api client.Client, config Config, secret *corev1.Secret) error {
	data, taken, err := next(secret.Data, config.dnsName(), time.Now())
	if err != nil || taken == stepNone {
		return err
	}
	secret.Data = data
	if err := api.Update(ctx, secret); err != nil {
		return err
	}
	record(ctx, api, corev1.ObjectReference{Kind: "Secret", Namespace: secret.Namespace, Name: secret.Name, UID: secret.UID},
		string(taken), "updated the webhook's certificates")
	return nil
}
