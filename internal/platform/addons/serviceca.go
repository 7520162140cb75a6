package addons

import (
	"context"
	_ "embed"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

const (
	serviceCANamespace = "hookproof-service-ca"
	standInImage       = "hookproof.test/service-ca-stand-in:v1"
)

// The stand-in's source travels in the binary and needs only the standard library, so it can be
// built wherever hookproof runs.
var (
	//go:embed servicecastandin/main.go
	standInMain []byte
	//go:embed servicecastandin/api.go
	standInAPI []byte
)

// ServiceCA is a stand-in for OpenShift's service CA, which kind does not have.
var ServiceCA = Addon{
	Name:       "service-ca",
	Version:    "hookproof's stand-in",
	Namespace:  serviceCANamespace,
	API:        "operator.openshift.io/v1",
	Injections: []string{"service.beta.openshift.io/inject-cabundle", "service.alpha.openshift.io/inject-cabundle"},
	Builds:     true,
	Install:    installStandIn,
	Ready: func(ctx context.Context, client *kube.Client) error {
		if err := client.EnsureNamespace(ctx, serviceCANamespace, nil); err != nil {
			return err
		}
		request := corev1ac.ConfigMap("bundle", serviceCANamespace).WithAnnotations(map[string]string{"service.beta.openshift.io/inject-cabundle": "true"})
		if _, err := client.CoreV1().ConfigMaps(serviceCANamespace).Apply(ctx, request, metav1.ApplyOptions{FieldManager: "hookproof"}); err != nil {
			return err
		}
		// The bundle stays even if the stand-in dies. With the real service CA there is no Deployment here.
		if err := AwaitDeployments(ctx, client, serviceCANamespace, ""); err != nil {
			return err
		}
		return client.Await(ctx, "the service CA to inject its bundle", Timeout, func(ctx context.Context) error {
			_, err := ServiceCABundle(ctx, client)
			return err
		})
	},
}

// ServiceCABundle returns the service CA's certificates, in the way that the real one offers them too.
func ServiceCABundle(ctx context.Context, client *kube.Client) ([]byte, error) {
	injected, err := client.CoreV1().ConfigMaps(serviceCANamespace).Get(ctx, "bundle", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if injected.Data["service-ca.crt"] == "" {
		return nil, errors.New("the service CA has not filled the harness's ConfigMap")
	}
	return []byte(injected.Data["service-ca.crt"]), nil
}

func installStandIn(ctx context.Context, cluster Cluster) error {
	archive, err := images.FromGoSource(ctx, standInImage, map[string][]byte{"main.go": standInMain, "api.go": standInAPI}, cluster.Arch)
	if err != nil {
		return err
	}
	if err := cluster.Images.Deliver(ctx, archive); err != nil {
		return err
	}
	ca, err := pki.NewCA("service-ca-stand-in", time.Now().AddDate(1, 0, 0))
	if err != nil {
		return err
	}
	key, err := ca.KeyPEM()
	if err != nil {
		return err
	}
	if err := cluster.Kube.EnsureNamespace(ctx, serviceCANamespace, nil); err != nil {
		return err
	}
	secret := corev1ac.Secret("signing-key", serviceCANamespace).WithData(map[string][]byte{"tls.crt": pki.Encode(ca.Cert), "tls.key": key})
	if _, err := cluster.Kube.CoreV1().Secrets(serviceCANamespace).Apply(ctx, secret, metav1.ApplyOptions{FieldManager: "hookproof"}); err != nil {
		return err
	}
	return apply(ctx, cluster, "service-ca.yaml", serviceCANamespace)
}
