package races

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/utils/ptr"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/direct"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// probeTime is longer than most probes allow, since one that asks the API server is slowed too.
const probeTime = 5 * time.Second

// prober asks a pod's startup and readiness probes as its kubelet would, with no initial delay and no period.
type prober struct {
	client *kube.Client
	line   *direct.Line
}

// saysYes reports whether nothing but the start of its containers keeps the pod from being Ready.
// A probe that cannot be asked says no, until the kubelet has heard it say yes.
func (p prober) saysYes(ctx context.Context, pod *corev1.Pod) bool {
	if objects.IsReady(pod) {
		return true
	}
	if len(pod.Spec.ReadinessGates) > 0 {
		return false
	}
	hasProbe := false
	for _, container := range pod.Spec.Containers {
		for _, probe := range []*corev1.Probe{container.StartupProbe, container.ReadinessProbe} {
			if probe != nil && !p.succeeds(ctx, pod, container.Name, probe) {
				return false
			}
			hasProbe = hasProbe || probe != nil
		}
	}
	return hasProbe || slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodInitialized && condition.Status == corev1.ConditionTrue
	})
}

func (p prober) succeeds(ctx context.Context, pod *corev1.Pod, container string, probe *corev1.Probe) bool {
	ctx, cancel := context.WithTimeout(ctx, max(probeTime, time.Duration(probe.TimeoutSeconds)*time.Second))
	defer cancel()
	switch {
	case probe.HTTPGet != nil:
		status, err := p.get(ctx, pod, container, probe.HTTPGet)
		return err == nil && status >= http.StatusOK && status < http.StatusBadRequest
	case probe.TCPSocket != nil:
		// A port-forward tells of a closed port only at the first read. So something is sent, and any reaction shows a listener.
		_, err := p.get(ctx, pod, container, &corev1.HTTPGetAction{Port: probe.TCPSocket.Port})
		return err == nil || errors.Is(err, syscall.ECONNRESET) || strings.Contains(err.Error(), "malformed HTTP")
	case probe.GRPC != nil:
		return p.isServing(ctx, probe.GRPC)
	case probe.Exec != nil:
		return p.execute(ctx, pod, container, probe.Exec.Command) == nil
	}
	return false
}

func (p prober) get(ctx context.Context, pod *corev1.Pod, container string, get *corev1.HTTPGetAction) (status int, err error) {
	protocol := strings.ToLower(string(cmp.Or(get.Scheme, corev1.URISchemeHTTP)))
	address := fmt.Sprintf("%s://localhost:%d/%s", protocol, portOf(pod, container, get.Port), strings.TrimPrefix(get.Path, "/"))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, err
	}
	// Some servers answer only what looks like the kubelet.
	request.Header.Set("User-Agent", "kube-probe/1")
	for _, header := range get.HTTPHeaders {
		request.Header.Set(header.Name, header.Value)
	}
	request.Host, request.Close = cmp.Or(request.Header.Get("Host"), request.Host), true
	response, err := p.line.Do(ctx, request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

// portOf looks a name up in the probe's own container, as the kubelet does.
func portOf(pod *corev1.Pod, container string, port intstr.IntOrString) int32 {
	own := &corev1.Pod{}
	own.Spec.Containers = slices.DeleteFunc(slices.Clone(pod.Spec.Containers), func(other corev1.Container) bool { return other.Name != container })
	number, _ := objects.TargetPort(corev1.ServicePort{TargetPort: port}, own)
	return cmp.Or(number, int32(port.IntValue()))
}

func (p prober) isServing(ctx context.Context, action *corev1.GRPCAction) bool {
	dial := func(ctx context.Context, _ string) (net.Conn, error) { return p.line.Dial(ctx, action.Port) }
	connection, err := grpc.NewClient("passthrough:///localhost", grpc.WithContextDialer(dial), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return false
	}
	defer func() { _ = connection.Close() }() // the answer has been read
	answer, err := health.NewHealthClient(connection).Check(ctx, &health.HealthCheckRequest{Service: ptr.Deref(action.Service, "")})
	return err == nil && answer.GetStatus() == health.HealthCheckResponse_SERVING
}

func (p prober) execute(ctx context.Context, pod *corev1.Pod, container string, command []string) error {
	request := p.client.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Container: container, Command: command, Stdout: true}, scheme.ParameterCodec)
	executor, err := remotecommand.NewSPDYExecutor(p.client.Config, http.MethodPost, request.URL())
	if err != nil {
		return err
	}
	return executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: io.Discard})
}
