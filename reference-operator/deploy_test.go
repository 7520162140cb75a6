package referenceoperator_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/validation"
	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

func values(t *testing.T, webhook string) map[string]any {
	t.Helper()
	parsed, err := chartutil.ReadValues([]byte("webhook: {" + webhook + "}"))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func render(t *testing.T, webhook string) ([]*unstructured.Unstructured, error) {
	t.Helper()
	chart, err := loader.Load("deploy/helm")
	if err != nil {
		t.Fatal(err)
	}
	template := action.NewInstall(&action.Configuration{Log: t.Logf})
	template.DryRun, template.ClientOnly, template.ReleaseName, template.Namespace = true, true, "nim", "ops"
	template.KubeVersion = &chartutil.KubeVersion{Version: "v1.34.0", Major: "1", Minor: "34"}
	release, err := template.Run(chart, values(t, webhook))
	if err != nil {
		return nil, err
	}
	return objects.Parse([]byte(release.Manifest))
}

const pem = `caCrt: "-----BEGIN a", tlsCrt: "-----BEGIN b", tlsKey: "-----BEGIN c"`

func TestEachModeLintsAndWritesOnlyWhatItMust(t *testing.T) {
	const configurations = "validatingwebhookconfigurations+mutatingwebhookconfigurations [nim.ops]"
	for webhook, want := range map[string][]string{
		"":                           {"secrets [nim-webhook-self-signed]", configurations},
		"certificates: cert-manager": {"Certificate", "Issuer", configurations},
		"certificates: cert-manager, certManager: {issuerRef: {name: a, kind: ClusterIssuer}}": {"Certificate", configurations},
		"certificates: secret, secret: {name: mine}":                                           {configurations},
		"certificates: secret, secret: {" + pem + "}":                                          {"Secret", configurations},
		"enabled: false": nil,
		"enabled: false, certificates: cert-manager": nil,
	} {
		lint := action.NewLint()
		lint.Strict, lint.KubeVersion = true, &chartutil.KubeVersion{Version: "v1.34.0", Major: "1", Minor: "34"}
		rendered, err := render(t, webhook)
		if err := errors.Join(append(lint.Run([]string{"deploy/helm"}, values(t, webhook)).Errors, err)...); err != nil {
			t.Fatalf("{%s}: %v", webhook, err)
		}
		var got []string
		for _, object := range rendered {
			if slices.Contains([]string{"Secret", "Issuer", "Certificate"}, object.GetKind()) {
				got = append(got, object.GetKind())
			}
			role, err := objects.As[rbacv1.Role](object)
			if err != nil {
				t.Fatal(err)
			}
			for _, rule := range role.Rules {
				resources := strings.Join(rule.Resources, "+")
				writes := slices.ContainsFunc(rule.Verbs, func(verb string) bool { return !slices.Contains([]string{"get", "list", "watch"}, verb) })
				if writes && (strings.Contains(resources, "secrets") || strings.Contains(resources, "webhookconfigurations")) {
					got = append(got, fmt.Sprint(resources, " ", rule.ResourceNames))
				}
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("{%s}: got %q", webhook, got)
		}
	}
}

func TestValuesThatCannotWorkFailToRender(t *testing.T) {
	for webhook, want := range map[string]string{
		"certificates: vault":                                                         "/webhook/certificates",
		"certficates: secret":                                                         "certficates",
		"certificates: secret":                                                        "needs webhook.secret.name",
		"secret: {name: mine}":                                                        "set it to secret",
		"certManager: {issuerRef: {name: a}}":                                         "set it to cert-manager",
		"certificates: secret, secret: {name: mine, " + pem + "}":                     "but not both",
		`certificates: secret, secret: {tlsCrt: "-----BEGIN a"}`:                      "or all of",
		"certificates: secret, secret: {caCrt: a, tlsCrt: b, tlsKey: c}":              "must be PEM text",
		"certificates: cert-manager, certManager: {issuerRef: {kind: ClusterIssuer}}": "needs webhook.certManager.issuerRef.name",
	} {
		if _, err := render(t, webhook); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("{%s}: got %v, want %q", webhook, err, want)
		}
	}
}

func TestTheComponentAddsAReplicaAndABudget(t *testing.T) {
	base, err := filepath.Abs("deploy/kustomize")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	base, _ = filepath.Rel(dir, base) // both are absolute
	testfiles.WriteInto(t, dir, map[string]string{"kustomization.yaml": fmt.Sprintf("{namespace: nim-system, resources: [%q], components: [%q]}", base, base+"/two-replicas")})
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		t.Fatal(err)
	}
	if text, _ := built.AsYaml(); !strings.Contains(string(text), "replicas: 2") || !strings.Contains(string(text), "kind: PodDisruptionBudget") {
		t.Errorf("got\n%s", text)
	}
}

func TestTheBundlesPassTheValidators(t *testing.T) {
	for dir, definitions := range map[string]int{"deploy/bundle": 3, "deploy/bundle-service-ca": 0} {
		bundle, err := manifests.GetBundleFromDir(dir)
		if err != nil {
			t.Fatal(err)
		}
		if got := len(bundle.CSV.Spec.WebhookDefinitions); got != definitions {
			t.Errorf("%s has %d webhook definitions", dir, got)
		}
		for _, result := range validation.DefaultBundleValidators.Validate(bundle.ObjectsToValidate()...) {
			if result.HasError() || result.HasWarn() {
				t.Errorf("%s: %v %v", dir, result.Errors, result.Warnings)
			}
		}
	}
}
