package observe

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

func TestATailIsBoundedAndBeginsWithAWholeLine(t *testing.T) {
	end := &tail{size: 12}
	for i := range 1000 {
		_, _ = fmt.Fprintf(end, "l%03d\n", i)
		if len(end.text) > 2*end.size {
			t.Fatalf("it holds %d bytes", len(end.text))
		}
	}
	if got := end.String(); got != "l998\nl999\n" {
		t.Errorf("got %q", got)
	}
}

func TestTheLogsOfPodsThatEndOrCrashAreKept(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		query := request.URL.Query()
		_, _ = fmt.Fprintf(response, "follow=%s previous=%s", query.Get("follow"), query.Get("previous"))
	}))
	defer server.Close()
	client, err := kube.Open(testfiles.Kubeconfig(t, server.URL))
	if err != nil {
		t.Fatal(err)
	}
	keeper := newLogKeeper(&Observer{client: client})
	running := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "op", UID: "1"}}
	running.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "a", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
	crashed := running.DeepCopy()
	crashed.Status.ContainerStatuses[0].LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1}
	keeper.Follow(t.Context(), []*corev1.Pod{running})
	keeper.noteCrash(t.Context(), running, crashed)
	err = client.Await(t.Context(), "the logs", 20*time.Second, func(context.Context) error {
		kept := keeper.Kept()
		if len(kept) != 2 || kept[0].Logs["a.previous"] != "follow= previous=true" || kept[1].Logs["a"] != "follow=true previous=" {
			return errors.New("they are not both kept")
		}
		return nil
	})
	keeper.Forget()
	if err != nil || len(keeper.Kept()) > 0 || hasNewCrash(crashed, crashed) {
		t.Errorf("got %v, with %d kept after Forget", err, len(keeper.Kept()))
	}
}
