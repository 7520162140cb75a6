package webhooks

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Ingress is what some NetworkPolicies let through to one port of a pod, from a host outside the pods' network.
type Ingress struct {
	// Policies name those that isolate the pod. With none, everything gets through.
	Policies []string
	// PortIsOpen is set if some rule names the port, whoever it is for.
	PortIsOpen bool
	// FromAnywhere is set if such a rule names no source. Ranges are the addresses that the others name.
	FromAnywhere bool
	Ranges       []string
}

// Blocked reports whether no such host can connect, whatever its address.
func (i Ingress) Blocked() bool { return len(i.Policies) > 0 && !i.FromAnywhere && len(i.Ranges) == 0 }

// Reaches holds unless the policies, which are those of the server's pod and port, keep every such host out.
func (i Ingress) Reaches(server Server) error {
	if !i.Blocked() {
		return nil
	}
	how := "opens only other ports"
	if i.PortIsOpen {
		how = "opens it to pods alone"
	}
	return assert.Wanted(fmt.Sprintf("the port %d of %s to be open to another host", server.Port, server),
		"that the NetworkPolicy %s %s (judged from the objects)", strings.Join(i.Policies, " with "), how)
}

// IngressTo adds the policies up, as Kubernetes does. Each must have its namespace.
func IngressTo(pod *corev1.Pod, port int32, policies []*networkingv1.NetworkPolicy) (ingress Ingress) {
	// Most network plugins take such a pod for its node.
	if pod.Spec.HostNetwork {
		return ingress
	}
	for _, policy := range policies {
		types := policy.Spec.PolicyTypes
		isForIngress := len(types) == 0 || slices.Contains(types, networkingv1.PolicyTypeIngress)
		if !isForIngress || policy.Namespace != pod.Namespace || !selects(&policy.Spec.PodSelector, pod.Labels) {
			continue
		}
		ingress.Policies = append(ingress.Policies, policy.Name)
		for _, rule := range policy.Spec.Ingress {
			opens := func(listed networkingv1.NetworkPolicyPort) bool { return opensPort(listed, pod, port) }
			if len(rule.Ports) == 0 || slices.ContainsFunc(rule.Ports, opens) {
				ingress.add(rule.From)
			}
		}
	}
	return ingress
}

func (i *Ingress) add(sources []networkingv1.NetworkPolicyPeer) {
	i.PortIsOpen = true
	i.FromAnywhere = i.FromAnywhere || len(sources) == 0
	for _, source := range sources {
		switch block := source.IPBlock; {
		case block == nil: // a selector stands for pods alone
		case block.CIDR == "0.0.0.0/0" && len(block.Except) == 0:
			i.FromAnywhere = true
		default:
			i.Ranges = append(i.Ranges, block.CIDR)
		}
	}
}

func opensPort(listed networkingv1.NetworkPolicyPort, pod *corev1.Pod, port int32) bool {
	switch {
	case listed.Protocol != nil && *listed.Protocol != corev1.ProtocolTCP:
		return false
	case listed.Port == nil:
		return true
	case listed.Port.Type == intstr.String:
		named, _ := objects.TargetPort(corev1.ServicePort{TargetPort: *listed.Port}, pod)
		return named == port
	case listed.EndPort != nil:
		return listed.Port.IntVal <= port && port <= *listed.EndPort
	}
	return listed.Port.IntVal == port
}
