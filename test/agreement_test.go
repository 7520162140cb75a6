//go:build cluster

package test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/command/lint"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/clusters"
	"github.com/hookproof/hookproof/pkg/report"
)

const agreementSeed = 1

// TestLintAgreesWithTheAPIServer holds lint's verdicts on generated entries against a real server's, in both directions.
func TestLintAgreesWithTheAPIServer(t *testing.T) {
	cluster := must(clusters.Create(t.Context(), clusters.Options{Kubernetes: images.DefaultKubernetes()}))
	t.Cleanup(func() {
		if err := cluster.Delete(context.Background()); err != nil {
			t.Error(err)
		}
	})
	client := must(kube.Open(cluster.Kubeconfig()))
	t.Run("refusals", func(t *testing.T) { agreeOnRefusals(t, client) })
	t.Run("scopes", func(t *testing.T) { agreeOnScopes(t, client) })
	t.Run("calls", func(t *testing.T) { agreeOnCalls(t, client) })
}

// findingsOf returns the messages of lint's findings on some objects that have a check and a status.
func findingsOf(check string, status report.Status, shipped ...*unstructured.Unstructured) (messages []string) {
	subject := must(lint.OfStream(bytes.NewReader(must(objects.Format(shipped...))), lint.Options{Kubernetes: images.DefaultKubernetes()}))
	for _, finding := range must(lint.Run([]*lint.Subject{subject}, time.Now())).Findings {
		if finding.Check == check && finding.Status == status {
			messages = append(messages, finding.Message)
		}
	}
	return messages
}

func agreeOnRefusals(t *testing.T, client *kube.Client) {
	const samples = 1500
	holders := holdersToTry(rand.New(rand.NewPCG(agreementSeed, 0)), samples)
	refused := 0
	for _, holder := range holders {
		resource, _ := meta.UnsafeGuessKindToResource(holder.GroupVersionKind())
		options := metav1.ApplyOptions{FieldManager: "test", DryRun: []string{metav1.DryRunAll}}
		_, err := client.Dynamic.Resource(resource).Apply(t.Context(), holder.GetName(), holder, options)
		if err != nil && !isRefusal(err) {
			t.Errorf("the server gave no verdict: %v\n%s", err, must(holder.MarshalJSON()))
			continue
		}
		if err != nil {
			refused++
		}
		if failures := findingsOf("installs", report.Fail, holder); (err != nil) != (len(failures) > 0) {
			t.Errorf("the server says %v, and lint %q, of\n%s", err, failures, must(holder.MarshalJSON()))
		}
	}
	wantBothAnswers(t, "refused", refused, len(holders))
}

// isRefusal includes the status 500 with which a server-side apply meets an unknown field, a wrong type or a repeated name.
func isRefusal(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || undecodable.MatchString(err.Error())
}

var undecodable = regexp.MustCompile(`failed to create typed patch object|failed to convert new object`)

func wantBothAnswers(t *testing.T, what string, count, all int) {
	t.Logf("%d of %d were %s", count, all, what)
	if count < all/5 || count > all*4/5 {
		t.Error("that is too one-sided to show agreement")
	}
}

func agreeOnScopes(t *testing.T, client *kube.Client) {
	known := 0
	for _, list := range must(client.ResourceLists(t.Context())) {
		group := must(schema.ParseGroupVersion(list.GroupVersion)).Group
		for _, resource := range list.APIResources {
			isNamespaced, isKnown := webhooks.Scopes{}.IsNamespaced(schema.GroupResource{Group: group, Resource: resource.Name})
			if !isKnown {
				continue
			}
			known++
			if isNamespaced != resource.Namespaced {
				t.Errorf("the server says that %s of %q are namespaced: %t", resource.Name, group, resource.Namespaced)
			}
		}
	}
	if known < 50 {
		t.Errorf("only %d resources are known", known)
	}
}

// agreeOnCalls registers entries that fail open, and lead to no Service. The server's metrics show which of them it tried to call.
func agreeOnCalls(t *testing.T, client *kube.Client) {
	const samples = 300
	crds := parsed(crdOf("Widget", "Namespaced") + "\n---\n" + crdOf("Gadget", "Cluster"))
	var stored []*unstructured.Unstructured
	for i, labels := range []string{"{}", "{a: one}", "{a: two}", "{a: other}"} {
		stored = append(stored, parsed(strings.NewReplacer("$name", fmt.Sprint("sample-", i), "$labels", labels).Replace(oneOfEachKind))...)
	}
	if err := client.Apply(t.Context(), slices.Concat(crds, stored), metav1.NamespaceDefault); err != nil {
		t.Fatal(err)
	}
	entries := entriesToCall(rand.New(rand.NewPCG(agreementSeed, 1)), samples)
	configuration := configurationOf(append(slices.Clone(entries), sentinelEntry))
	if err := client.Apply(t.Context(), []*unstructured.Unstructured{configuration}, ""); err != nil {
		t.Fatal(err)
	}
	err := client.Await(t.Context(), "the entries to be in force", 30*time.Second, func(ctx context.Context) error {
		tryEveryOperation(ctx, client, stored[0])
		if !calledEntries(ctx, client)["sentinel.hookproof.test"] {
			return fmt.Errorf("no call for %s", stored[0].GetName())
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, object := range stored {
		tryEveryOperation(t.Context(), client, object)
	}
	called := calledEntries(t.Context(), client)
	// They are risks, since pods that are not in the package might change the entries.
	warnings := findingsOf("webhooks-registered", report.Warn, append(crds, configuration)...)
	uncalled := 0
	for i, entry := range entries {
		name := entryName(i)
		warning := lists.First(warnings, func(message string) bool { return strings.Contains(message, " "+name+" is never called") })
		if !called[name] {
			uncalled++
		}
		if called[name] == (warning != "") {
			t.Errorf("the server called it: %t, and lint says %q, of\n%s", called[name], warning, entry)
		}
	}
	wantBothAnswers(t, "never called", uncalled, len(entries))
}

// tryEveryOperation changes nothing. The answers do not matter, since admission comes before most refusals.
func tryEveryOperation(ctx context.Context, client *kube.Client, object *unstructured.Unstructured) {
	dryRun := []string{metav1.DryRunAll}
	api := client.At(must(client.Locate(ctx, object, metav1.NamespaceDefault)))
	another := object.DeepCopy()
	another.SetName("another")
	_, _ = api.Create(ctx, another, metav1.CreateOptions{DryRun: dryRun})
	_ = api.Delete(ctx, object.GetName(), metav1.DeleteOptions{DryRun: dryRun})
	live := must(api.Get(ctx, object.GetName(), metav1.GetOptions{}))
	_, _ = api.Update(ctx, live, metav1.UpdateOptions{DryRun: dryRun})
	_, _ = api.UpdateStatus(ctx, live, metav1.UpdateOptions{DryRun: dryRun})
	if object.GetKind() == "Namespace" {
		client.CoreV1().RESTClient().Post().Namespace(object.GetName()).Resource("pods").Name("none").SubResource("exec").Param("command", "true").Do(ctx)
	}
}

var failedOpen = regexp.MustCompile(`(?m)^apiserver_admission_webhook_fail_open_count\{name="([^"]+)"`)

func calledEntries(ctx context.Context, client *kube.Client) map[string]bool {
	called := map[string]bool{}
	for _, match := range failedOpen.FindAllSubmatch(must(client.CoreV1().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)), -1) {
		called[string(match[1])] = true
	}
	return called
}
