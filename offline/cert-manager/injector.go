package main

import (
	"context"
	"errors"

	"github.com/spf13/pflag"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/cert-manager/cert-manager/pkg/controller/cainjector"
	"github.com/cert-manager/cert-manager/pkg/util"
)

func runInjector(ctx context.Context, flags *pflag.FlagSet, args []string) error {
	elect := flags.Bool("leader-elect", true, "run only while holding the lease")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if err := errors.Join(apiextensionsv1.AddToScheme(scheme.Scheme), certmanagerv1.AddToScheme(scheme.Scheme)); err != nil {
		return err
	}
	// The injector derives its field manager from the user agent.
	config := util.RestConfigWithUserAgent(ctrl.GetConfigOrDie(), "cainjector")
	manager, err := ctrl.NewManager(config, ctrl.Options{
		LeaderElection:   *elect,
		LeaderElectionID: "cert-manager-cainjector-leader-election",
	})
	if err != nil {
		return err
	}
	err = cainjector.RegisterAllInjectors(ctx, manager, cainjector.SetupOptions{
		EnableCertificatesDataSource: true,
		EnabledReconcilersFor: map[string]bool{
			cainjector.MutatingWebhookConfigurationName:   true,
			cainjector.ValidatingWebhookConfigurationName: true,
			cainjector.CustomResourceDefinitionName:       true,
		},
	})
	if err != nil {
		return err
	}
	return manager.Start(ctx)
}
