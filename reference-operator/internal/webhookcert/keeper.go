package webhookcert

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// keeper keeps the Secret and the configurations right. It runs on every replica: a new pod must
// turn Ready while an old one still holds the lease.
type keeper struct {
	config     Config
	api        client.Client // uncached
	draining   *atomic.Bool
	registered atomic.Bool
}

func (k *keeper) setup(manager ctrl.Manager) error {
	wake := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []ctrl.Request {
		if !slices.Contains(append([]string{k.config.Configuration, k.config.Secret}, k.config.Converted...), object.GetName()) {
			return nil
		}
		return []ctrl.Request{{}}
	})
	builder := ctrl.NewControllerManagedBy(manager).Named("webhookcert").
		WithOptions(controller.Options{
			NeedLeaderElection: new(false),
			// While this fails the webhooks may be down, so the default backoff of minutes is too long.
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](50*time.Millisecond, 2*time.Second),
		}).
		Watches(&admissionv1.ValidatingWebhookConfiguration{}, wake).
		Watches(&admissionv1.MutatingWebhookConfiguration{}, wake).
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
			queue.Add(ctrl.Request{}) // on a fresh install there is nothing to watch yet
			return nil
		}))
	if len(k.config.Converted) > 0 {
		builder = builder.WatchesMetadata(crd(""), wake)
	}
	if k.config.writesBundle() {
		// A cache of one Secret, so that RBAC can name it.
		secrets, err := cache.New(manager.GetConfig(), cache.Options{
			DefaultNamespaces:    map[string]cache.Config{k.config.Namespace: {}},
			DefaultFieldSelector: fields.OneTermEqualSelector("metadata.name", k.config.Secret),
		})
		if err != nil {
			return err
		}
		if err := manager.Add(everyReplica(secrets.Start)); err != nil {
			return err
		}
		builder = builder.WatchesRawSource(source.Kind[client.Object](secrets, &corev1.Secret{}, wake))
	}
	return builder.Complete(k)
}

func (k *keeper) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	if k.draining.Load() {
		return ctrl.Result{}, nil // the next release may want other rules
	}
	err := k.keep(ctx)
	if errors.Is(err, errSuperseded) {
		return ctrl.Result{RequeueAfter: 5 * time.Second}, nil // a rollback may hand it back, and no watch would tell
	}
	// A conflict means that another replica wrote first, and the watch will tell.
	if err != nil && !apierrors.IsConflict(err) {
		return ctrl.Result{}, err
	}
	// Looking at the clock often costs little, and unlike one long timer it survives a suspended host.
	return ctrl.Result{RequeueAfter: 10 * time.Minute}, nil
}

func (k *keeper) keep(ctx context.Context) error {
	if !k.config.writesBundle() {
		return k.register(ctx, nil)
	}
	secret, err := readSecret(ctx, k.api, k.config)
	if err != nil {
		return fmt.Errorf("read the Secret: %w", err)
	}
	_, fault := validate(secret.Data, k.config.dnsName(), time.Now())
	switch {
	case fault != nil && k.config.Source == UserSecret:
		// The published bundle stays: pods still serve the last good pair.
		return errors.Join(fmt.Errorf("the Secret %s cannot be served: %w", secret.Name, fault), k.register(ctx, nil))
	case fault == nil:
		// Publish first. No step is taken until the API server has the outcome of the last one.
		if err := k.register(ctx, secret.Data[caKey]); err != nil || k.config.Source == UserSecret {
			return err
		}
	}
	return advance(ctx, k.api, k.config, secret)
}

func (k *keeper) register(ctx context.Context, bundle []byte) error {
	if err := register(ctx, k.api, k.config, bundle); err != nil {
		return err
	}
	k.registered.Store(true)
	return nil
}

// everyReplica is a runnable that does not wait for the lease.
type everyReplica func(context.Context) error

func (run everyReplica) Start(ctx context.Context) error { return run(ctx) }
func (everyReplica) NeedLeaderElection() bool            { return false }
