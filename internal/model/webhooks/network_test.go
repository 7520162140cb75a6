package webhooks

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
)

func TestWhichPoliciesKeepAnotherHostOut(t *testing.T) {
	pod := fromYAML[corev1.Pod](t, "{metadata: {labels: {app: a}}, spec: {containers: [{name: a, ports: [{name: https, containerPort: 9443}]}]}}")
	for _, test := range []struct {
		specs   []string
		blocked bool
	}{
		{nil, false},
		{[]string{""}, true},
		{[]string{"policyTypes: [Egress]"}, false},
		{[]string{"podSelector: {matchLabels: {app: b}}"}, false},
		{[]string{"ingress: [{}]"}, false},
		{[]string{"", "ingress: [{ports: [{port: https}]}]"}, false},
		{[]string{"ingress: [{ports: [{port: metrics}]}]"}, true},
		{[]string{"ingress: [{ports: [{port: 9000, endPort: 9500}]}]"}, false},
		{[]string{"ingress: [{ports: [{port: 9443, protocol: UDP}]}]"}, true},
		{[]string{"ingress: [{ports: [{protocol: TCP}]}]"}, false},
		{[]string{"ingress: [{ports: [{port: 9443}], from: [{namespaceSelector: {}}]}, {ports: [{port: 8080}]}]"}, true},
		{[]string{"ingress: [{from: [{podSelector: {}}, {ipBlock: {cidr: 10.0.0.0/8}}]}]"}, false},
	} {
		var policies []*networkingv1.NetworkPolicy
		for _, spec := range test.specs {
			policies = append(policies, fromYAML[networkingv1.NetworkPolicy](t, "spec: {"+spec+"}"))
		}
		if got := IngressTo(pod, 9443, policies); got.Blocked() != test.blocked {
			t.Errorf("%q: got %+v", test.specs, got)
		}
	}
	denyAll := []*networkingv1.NetworkPolicy{{}}
	for _, exempt := range []string{"spec: {hostNetwork: true}", "metadata: {namespace: other}"} {
		if IngressTo(fromYAML[corev1.Pod](t, exempt), 9443, denyAll).Blocked() {
			t.Errorf("a pod with %s is blocked", exempt)
		}
	}
}
