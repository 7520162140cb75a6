package observe

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/assert"
)

// A kubelet ends the streams of a pod that does not answer, and keeps the tunnel.
func TestADroppedPortForwardIsNotThePodsFault(t *testing.T) {
	for dropped, want := range map[bool]string{true: "the connection dropped", false: "a failed handshake on port 9443"} {
		server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
			if !strings.HasSuffix(request.URL.Path, "/portforward") {
				return // the API server is ready
			}
			if _, err := httpstream.Handshake(request, response, []string{portforward.PortForwardProtocolV1Name}); err != nil {
				return
			}
			streams := make(chan httpstream.Stream, 2)
			tunnel := spdy.NewResponseUpgrader().UpgradeResponse(response, request, func(stream httpstream.Stream, _ <-chan struct{}) error {
				streams <- stream
				return nil
			})
			problems, data := <-streams, <-streams
			_, _ = data.Read(make([]byte, 1<<16)) // the client's hello
			if !dropped {
				_ = errors.Join(data.Close(), problems.Close())
				<-tunnel.CloseChan()
			}
			_ = tunnel.Close()
		}))
		defer server.Close()
		client, err := kube.Open(testfiles.Kubeconfig(t, server.URL))
		if err != nil {
			t.Fatal(err)
		}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "b"}, Status: corev1.PodStatus{Phase: corev1.PodRunning}}
		_, err = Handshake(t.Context(), client, pod, 9443, "b.a.svc")
		if blamed := errors.As(err, new(*assert.Mismatch)); blamed == dropped || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("dropped %t: got %v", dropped, err)
		}
	}
}
