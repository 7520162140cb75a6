package webhooks

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func TestAServiceLeadsToItsPodsByTCP(t *testing.T) {
	selector := map[string]string{"app": "op"}
	backend := &Backend{Endpoint: Endpoint{Port: 443}}
	backend.UseService(&corev1.Service{Spec: corev1.ServiceSpec{Selector: selector, Ports: []corev1.ServicePort{
		{Port: 443, Protocol: corev1.ProtocolUDP, TargetPort: intstr.FromInt32(1)},
		{Port: 443},
		{Port: 443, Protocol: corev1.ProtocolSCTP, TargetPort: intstr.FromInt32(2)},
	}}})
	pod := &corev1.Pod{}
	if _, isEndpoint := backend.ServerIn(pod); isEndpoint {
		t.Error("a pod without the labels is an endpoint")
	}
	pod.Labels = selector
	if server, isEndpoint := backend.ServerIn(pod); !isEndpoint || server.Port != 443 {
		t.Errorf("got port %d and %t", server.Port, isEndpoint)
	}
}
