// Command manager is the reference operator. `manager init` is its init container.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/hookproof/hookproof/reference-operator/internal/controller"
	"github.com/hookproof/hookproof/reference-operator/internal/kserve"
	"github.com/hookproof/hookproof/reference-operator/internal/validation"
	"github.com/hookproof/hookproof/reference-operator/internal/webhookcert"
	"github.com/hookproof/hookproof/reference-operator/internal/webhooks"
)

// version is set by the linker.
var version = "dev"

func main() {
	ctrl.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)))
	if err := run(ctrl.SetupSignalHandler()); err != nil {
		// With FallbackToLogsOnError, this line is the container's termination message.
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	certificates := webhookcert.Config{Hooks: webhooks.Hooks}
	certificates.BindFlags(flag.CommandLine)
	drain := flag.Duration("drain", 3*time.Second, "after being told to stop, go on serving until no request has come for this long")
	flag.Parse()
	enabled, err := strconv.ParseBool(cmp.Or(os.Getenv("ENABLE_WEBHOOKS"), "true"))
	if err != nil {
		return fmt.Errorf("ENABLE_WEBHOOKS must be true or false: %w", err)
	}
	cluster, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	api, err := discovery.NewDiscoveryClientForConfig(cluster)
	if err != nil {
		return err
	}
	var server *webhookcert.Server
	if enabled {
		if err := certificates.Complete(api); err != nil {
			return err
		}
		if flag.Arg(0) == "init" {
			direct, err := client.New(cluster, client.Options{})
			if err != nil {
				return err
			}
			return webhookcert.Init(ctx, direct, certificates)
		}
		server = webhookcert.NewServer(certificates)
		ctx = server.Drain(ctx, *drain)
	}
	kubernetes, err := api.ServerVersion()
	if err != nil {
		return err
	}
	ctrl.Log.Info("starting", "version", version, "webhooks", enabled, "certificates", certificates.Source)
	return manage(ctx, cluster, kubernetes.GitVersion, server)
}

// manage runs the controllers, and the webhooks unless server is nil.
func manage(ctx context.Context, cluster *rest.Config, kubernetes string, server *webhookcert.Server) error {
	options := ctrl.Options{
		HealthProbeBindAddress:        ":8081",
		LeaderElection:                true,
		LeaderElectionID:              "nim-operator",
		LeaderElectionReleaseOnCancel: true,
	}
	if server != nil {
		options.WebhookServer = server
	}
	manager, err := ctrl.NewManager(cluster, options)
	if err != nil {
		return err
	}
	validator := validation.Validator{
		ServerVersion: kubernetes,
		KServeMode:    kserve.Resolver{Reader: manager.GetAPIReader(), Namespace: os.Getenv("KSERVE_NAMESPACE")}.Mode,
	}
	steps := []error{manager.AddHealthzCheck("alive", healthz.Ping), manager.AddReadyzCheck("alive", healthz.Ping)}
	for _, kind := range []string{"NIMService", "NIMCache"} {
		status := &controller.Status{Client: manager.GetClient(), Validator: validator, Kind: kind}
		steps = append(steps, status.SetupWithManager(manager))
	}
	if server != nil {
		for _, hook := range webhooks.Hooks {
			handler := webhooks.Validate(validator)
			if hook.Mutating {
				handler = webhooks.Default
			}
			server.Register(hook.Path, &admission.Webhook{Handler: handler})
		}
		steps = append(steps, server.Setup(manager))
	}
	if err := errors.Join(steps...); err != nil {
		return err
	}
	return manager.Start(ctx)
}
