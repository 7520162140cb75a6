package main

import (
	"context"
	"errors"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/cert-manager/cert-manager/pkg/controller/cainjector"
	"github.com/cert-manager/cert-manager/pkg/util"
)

func runInjector(ctx context.Context, flags *pflag.FlagSet, args []string) error {
	elect := flags.Bool("leader-elect", true, "run only while holding the lease")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if err := errors.Join(apiextensionsv1.AddToScheme(scheme.Scheme), apiregistrationv1.AddToScheme(scheme.Scheme), certmanagerv1.AddToScheme(scheme.Scheme)); err != nil {
		return err
	}
	// The injector derives its field manager from the user agent.
	config := util.RestConfigWithUserAgent(ctrl.GetConfigOrDie(), "cainjector")
	manager, err := newInjectorManager(config, *elect)
	if err != nil {
		return err
	}
	err = cainjector.RegisterAllInjectors(ctx, manager, cainjector.SetupOptions{
		EnableCertificatesDataSource: true,
		EnabledReconcilersFor: map[string]bool{
			cainjector.MutatingWebhookConfigurationName:   true,
			cainjector.ValidatingWebhookConfigurationName: true,
			cainjector.CustomResourceDefinitionName:       true,
			cainjector.APIServiceName:                     true,
		},
	})
	if err != nil {
		return err
	}
	return manager.Start(ctx)
}

// The injector watches Secrets by their metadata, and acts once on each event. A second cache for their content could
// lag behind that event, and the bundle would stay empty or stale for good. So, as upstream, it may start none.
func newInjectorManager(config *rest.Config, elect bool) (ctrl.Manager, error) {
	return ctrl.NewManager(config, ctrl.Options{
		Cache:            cache.Options{ReaderFailOnMissingInformer: true},
		Client:           client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}},
		LeaderElection:   elect,
		LeaderElectionID: "cert-manager-cainjector-leader-election",
	})
}
