package testcluster

import (
	"bufio"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
)

// portForward answers as a kubelet does, with a real handshake on the port 9443.
func (c *Cluster) portForward(response http.ResponseWriter, r request) {
	if _, err := httpstream.Handshake(r.Request, response, []string{portforward.PortForwardProtocolV1Name}); err != nil {
		return
	}
	streams := make(chan httpstream.Stream)
	tunnel := spdy.NewResponseUpgrader().UpgradeResponse(response, r.Request, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() {
			<-replied
			select {
			case streams <- stream:
			case <-r.Context().Done():
			}
		}()
		return nil
	})
	if tunnel == nil {
		return
	}
	defer func() { _ = tunnel.Close() }()
	firsts := map[string]httpstream.Stream{}
	for {
		select {
		case data := <-streams:
			id := data.Headers().Get(corev1.PortForwardRequestIDHeader)
			problems := firsts[id]
			if problems == nil {
				firsts[id] = data
				continue
			}
			if data.Headers().Get(corev1.StreamType) == corev1.StreamTypeError {
				data, problems = problems, data
			}
			go c.connect(r.Ref, data, problems)
		case <-tunnel.CloseChan():
			return
		}
	}
}

// connect serves one connection of a tunnel. Whatever fails shows at the client.
func (c *Cluster) connect(pod objects.Ref, data, problems httpstream.Stream) {
	defer func() { _, _ = problems.Close(), data.Close() }()
	// What the client still sends must not hold up the tunnel's other streams.
	defer func() { go func() { _, _ = io.Copy(io.Discard, data) }() }()
	pair := c.pairOf(pod)
	if pair == nil || data.Headers().Get(corev1.PortHeader) != "9443" {
		_, _ = io.WriteString(problems, "connection refused")
		return
	}
	certificate := tls.Certificate{Certificate: [][]byte{pair.Cert.Raw}, PrivateKey: pair.Key}
	session := tls.Server(data.(net.Conn), &tls.Config{Certificates: []tls.Certificate{certificate}})
	if session.Handshake() != nil || c.operator.Handler == nil {
		return
	}
	reader := bufio.NewReader(session)
	for {
		request, err := http.ReadRequest(reader)
		if err != nil || c.pairOf(pod) == nil {
			return
		}
		recorder := httptest.NewRecorder()
		c.operator.Handler.ServeHTTP(recorder, request)
		_, _ = io.Copy(io.Discard, request.Body)
		response := recorder.Result()
		response.ContentLength = int64(recorder.Body.Len())
		if response.StatusCode == HangUp || response.Write(session) != nil {
			return
		}
	}
}

// HangUp is the status with which an Operator's Handler ends the connection, with no answer.
const HangUp = 444

func (c *Cluster) pairOf(ref objects.Ref) *pki.Pair {
	pod := c.Get(ref)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if pod != nil {
		c.forwarded[ref] = pod.GetUID()
	} else if !c.operator.Drains {
		return nil
	}
	return c.served[c.forwarded[ref]]
}
