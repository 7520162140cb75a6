package observe

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/gorilla/websocket"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/portforward"
	tunnelling "k8s.io/client-go/tools/portforward"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

func TestAPortForwardPassesAProxyThatSpeaksOnlyWebSockets(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		upgrader := websocket.Upgrader{Subprotocols: []string{portforward.WebsocketsSPDYTunnelingPortForwardV1}}
		socket, err := upgrader.Upgrade(response, request, nil)
		if err != nil {
			return
		}
		streams := make(chan httpstream.Stream, 2)
		tunnel, err := spdy.NewServerConnection(tunnelling.NewTunnelingConnection("server", socket), func(stream httpstream.Stream, replied <-chan struct{}) error {
			go func() {
				<-replied
				streams <- stream
			}()
			return nil
		})
		if err != nil {
			return
		}
		for range 2 {
			stream := <-streams
			_, _ = stream.Write([]byte(stream.Headers().Get(corev1.PortHeader)))
		}
		<-tunnel.CloseChan()
	}))
	defer server.Close()
	client, err := kube.Open(testfiles.Kubeconfig(t, server.URL))
	if err != nil {
		t.Fatal(err)
	}
	tunnel := &Tunnel{Client: client, Pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "b"}}}
	defer tunnel.Close()
	connection, err := tunnel.Dial(t.Context(), 9443)
	if err != nil {
		t.Fatal(err)
	}
	got := make([]byte, 4)
	if _, err := io.ReadFull(connection, got); errors.Join(err, connection.Close()) != nil || string(got) != "9443" {
		t.Errorf("got %q, %v", got, err)
	}
}
