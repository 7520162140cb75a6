package observe

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/hookproof/hookproof/internal/model/objects"
)

func TestAChangeoverEndsOnlyOnceTheWatchHasWhatAListShows(t *testing.T) {
	watched := objects.Ref{Resource: objects.EndpointSlices}
	w := &ChangeoverWatch{watch: &WriteWatch{cancel: func() {}}, present: map[objects.Ref]uint64{}}
	report := func(change watch.EventType, revision string) {
		object := &unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any{"name": "a", "resourceVersion": revision}}}
		if err := w.note(watched, change, object); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(want string, revisions ...string) {
		t.Helper()
		var live []metav1.PartialObjectMetadata
		for _, revision := range revisions {
			live = append(live, metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: "a", ResourceVersion: revision}})
		}
		if got := fmt.Sprint(w.hasSeen(watched, live)); !strings.Contains(got, want) {
			t.Errorf("with %v listed: got %s", revisions, got)
		}
	}
	report(watch.Added, "9")
	expect("<nil>", "9")
	expect("the last write", "10")
	expect("the deletion")
	expect("no order of writes", "opaque")
	report(watch.Deleted, "11")
	expect("<nil>")

	report(watch.Added, "10") // as from a slower watch
	seen, err := w.Stop(t.Context())
	if err != nil || len(seen.Writes) != 3 || seen.Writes[1].Revision != 10 || seen.Writes[2].Slice != nil {
		t.Errorf("got %v, %v", seen.Writes, err)
	}
}
