package consumer

import (
	"context"
	"flag"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/hookproof/hookproof/e2e"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/check"
	"github.com/hookproof/hookproof/pkg/check/checktest"
	"github.com/hookproof/hookproof/pkg/handshake"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

var (
	scenarioFile = flag.String("scenario", "hookproof.yaml", "")
	widgets      = flag.String("widgets", "", "the widget operator's folder")
	artifacts    = flag.String("reports", "artifacts", "")
)

func TestWebhooks(t *testing.T) {
	env.New().Test(t, e2e.Features(t.Context(), t, e2e.Options{Scenario: *scenarioFile})...)
}

func TestOwnAssertion(t *testing.T) {
	if assert.KeyFits(nil, nil) == nil {
		t.Error("no certificate passed for one")
	}
}

// deniesSize has a widget of that size denied, after a restart and a renewal.
func deniesSize(id string, size int) check.Check {
	return check.Check{ID: id, Disturbs: true, Run: func(ctx context.Context, operator check.Operator) (string, error) {
		for _, disturb := range []func(context.Context) error{operator.Restart, operator.Renew} {
			if err := disturb(ctx); err != nil {
				return "", err
			}
		}
		answer, err := operator.Admit(ctx, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "hookproof.test/v1", "kind": "Widget", "metadata": map[string]any{"name": "own"}, "spec": map[string]any{"size": size},
		}})
		if err == nil && (answer.Verdict != check.Denied || !answer.Selected) {
			err = assert.Wanted("a denial", "that it was %s", answer.Verdict)
		}
		return answer.Message, err
	}}
}

func TestOwnCheckCanFail(t *testing.T) {
	if got := new(checktest.Operator).Run(t, deniesSize("x-large", 11)); got.Status != report.Fail {
		t.Errorf("got %+v", got)
	}
}

func TestSuite(t *testing.T) {
	definition := scenario.New("in-go")
	definition.Revision = 2
	definition.Install.Helm = &scenario.Helm{Chart: *widgets + "/chart"}
	definition.Images = []scenario.Image{{Name: "example.com/widget-operator:dev", Go: *widgets + "/manager"}}
	definition.Certificates.Owner = "operator"
	definition.Waivers = []scenario.Waiver{{Check: "x-small", Reason: "a small widget is valid"}}
	var output strings.Builder
	suite := &e2e.Suite{
		Options: e2e.Options{Artifacts: *artifacts}, Definition: definition, Output: &output,
		Checks: []check.Check{deniesSize("x-large", 11), deniesSize("x-small", 1)},
		BeforeInstall: func(ctx context.Context, config *rest.Config) error {
			_, err := kubernetes.NewForConfigOrDie(config).CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "set-up"}}, metav1.CreateOptions{})
			return err
		},
	}
	own := features.New("own").Assess("reaches the cluster", func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
		config := suite.Cluster(t)
		api := kubernetes.NewForConfigOrDie(config).CoreV1()
		if _, err := api.Namespaces().Get(ctx, "set-up", metav1.GetOptions{}); err != nil {
			t.Error(err)
		}
		pods, err := api.Pods("operator-system").List(ctx, metav1.ListOptions{})
		if err != nil {
			t.Fatal(err)
		}
		serving := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp == nil })
		if _, err := handshake.WithPod(ctx, config, &pods.Items[serving], 9443, "widget-main-webhook.operator-system.svc"); err != nil {
			t.Error(err)
		}
		return ctx
	}).Feature()
	env.New().Test(t, append(suite.Features(t.Context(), t), own)...)

	statuses := map[string]report.Status{}
	for _, result := range suite.Finish().Checks {
		statuses[result.ID] = result.Status
	}
	if statuses["x-large"] != report.Pass || statuses["x-small"] != report.Waived || !strings.Contains(output.String(), "PASS in-go") {
		t.Errorf("got %v and\n%s", statuses, &output)
	}
}
