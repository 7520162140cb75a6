package probe

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hookproof/hookproof/internal/detach"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/pkg/assert"
)

const (
	// The API server gives a webhook this long by default, handshake included.
	answerTime = 10 * time.Second
	// A slow tunnel is the cluster's doing, so it does not use up the pod's time.
	forwardTime = 15 * time.Second
)

// NotServing is the pod's own failure to complete a handshake, as opposed to one of the way there.
type NotServing struct{ Reason string }

func (n NotServing) Error() string { return n.Reason }

// Answers turns a pod's failure to complete a handshake into a judgment.
func Answers(handshakeErr error) error {
	var notServing NotServing
	if errors.As(handshakeErr, &notServing) {
		return assert.Wanted("a TLS handshake", "%s", notServing.Reason)
	}
	return handshakeErr
}

// Handshake opens a new TLS connection to a pod through a port-forward, and returns what it presents.
func Handshake(ctx context.Context, client *kube.Client, pod *corev1.Pod, port int32, dnsName string) ([]*x509.Certificate, error) {
	chain, err := handshake(ctx, client, pod, port, dnsName)
	if !errors.Is(err, nothingListens(port)) || !objects.IsReady(pod) {
		return chain, err
	}
	// A port-forward reaches only the pod's loopback. The API server's proxy dials its address.
	_, proxyErr := client.CoreV1().Pods(pod.Namespace).ProxyGet("https", pod.Name, strconv.Itoa(int(port)), "/", nil).DoRaw(ctx)
	if proxyErr == nil || apierrors.IsNotFound(proxyErr) {
		// Once more, in case the server has only just started.
		if _, again := handshake(ctx, client, pod, port, dnsName); errors.Is(again, err) {
			return nil, fmt.Errorf("pod %s listens on its own address alone, where a port-forward cannot reach it; have it listen on all for this test", pod.Name)
		}
	}
	return nil, err
}

func nothingListens(port int32) error {
	return NotServing{fmt.Sprintf("nothing listening on port %d", port)}
}

func handshake(ctx context.Context, client *kube.Client, pod *corev1.Pod, port int32, dnsName string) ([]*x509.Certificate, error) {
	if pod.Status.Phase != corev1.PodRunning {
		return nil, NotServing{"a pod that is not running"}
	}
	ctx, cancel := context.WithTimeout(ctx, forwardTime+answerTime)
	defer cancel()
	opening, opened := context.WithTimeout(ctx, forwardTime)
	defer opened()
	// The upgrade heeds ctx only while it dials.
	connection, err := detach.Call(opening, func() (*forwarded, error) { return forward(ctx, client, pod, port) })
	if err != nil {
		return nil, fmt.Errorf("port-forward to pod %s: %w", pod.Name, err)
	}
	answering, answered := context.WithTimeout(ctx, answerTime)
	defer answered()
	// The chain is judged afterwards, against each bundle.
	session := tls.Client(connection, &tls.Config{ServerName: dnsName, InsecureSkipVerify: true, NextProtos: []string{"http/1.1"}})
	if err = session.HandshakeContext(answering); err == nil {
		return session.ConnectionState().PeerCertificates, nil
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, NotServing{fmt.Sprintf("no answer on port %d", port)}
	}
	// A stream that merely ended says nothing; the kubelet sends the reason on a second one.
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrClosedPipe) {
		select {
		case problem := <-connection.problems:
			if strings.Contains(problem, "connection refused") {
				return nil, nothingListens(port)
			} else if problem != "" && !strings.Contains(problem, "connection reset") {
				return nil, fmt.Errorf("port-forward to pod %s: %s", pod.Name, problem)
			}
		case <-answering.Done():
		}
		if err := client.Alive(ctx); err != nil {
			return nil, err
		}
	}
	return nil, NotServing{fmt.Sprintf("a failed handshake on port %d (%v)", port, err)}
}
