package observe

import (
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

func TestAClosedWatchIsResumedAndALostOneIsReported(t *testing.T) {
	client := fake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{objects.Secrets: "SecretList"})
	client.PrependReactor("list", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
		list := &unstructured.UnstructuredList{}
		list.SetResourceVersion("1")
		return true, list, nil
	})
	// The first watch brings one write and is closed, the second brings another, and then the history is gone.
	next := map[string]string{"1": "2", "2": "3"}
	client.PrependWatchReactor("*", func(action clienttesting.Action) (bool, watch.Interface, error) {
		from, _ := action.(clienttesting.WatchAction)
		version := next[from.GetWatchRestrictions().ResourceVersion]
		events := watch.NewFakeWithChanSize(2, false)
		defer events.Stop()
		events.Modify(&unstructured.Unstructured{Object: map[string]any{"kind": "Secret", "metadata": map[string]any{"name": "a", "resourceVersion": version}}})
		if version != "2" {
			events.Error(&apierrors.NewResourceExpired("too old").ErrStatus)
		}
		return true, events, nil
	})
	w := &WriteWatch{observer: &Observer{client: &kube.Client{Dynamic: client}}, cancel: func() {}}
	if err := w.followWrites(t.Context(), objects.Ref{Resource: objects.Secrets, Namespace: "ns", Name: "a"}); err != nil {
		t.Fatal(err)
	}
	writes, err := w.Stop()
	if len(writes) != 2 || writes[1].Before != writes[0].After || !strings.Contains(fmt.Sprint(err), "ended early") {
		t.Errorf("got %v, %v", writes, err)
	}
}
