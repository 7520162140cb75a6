package webhooks

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/hookproof/hookproof/internal/model/objects"
)

// UseService gives the backend its Service, and finds the TCP port that its entries call.
func (b *Backend) UseService(service *corev1.Service) {
	b.Service = service
	for _, port := range service.Spec.Ports {
		isTCP := port.Protocol == "" || port.Protocol == corev1.ProtocolTCP
		if port.Port != b.Port || !isTCP {
			continue
		}
		// A manifest may leave the target out, and the API server then fills it in like this.
		if port.TargetPort.IntVal == 0 && port.TargetPort.StrVal == "" {
			port.TargetPort = intstr.FromInt32(port.Port)
		}
		b.Exposed = &port
		return
	}
}

// ServerIn follows the exposed port into a pod. It reports whether the Service leads to that pod.
func (b *Backend) ServerIn(pod *corev1.Pod) (Server, bool) {
	port, container := objects.TargetPort(*b.Exposed, pod)
	return Server{Pod: pod, Port: port, Container: container}, port != 0 && objects.Selects(b.Service, pod.Labels)
}
