package target

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// platformRequests are about those of kind's control plane, its network, DNS, and the add-ons. They
// are not read from the pods, so that a run's changes do not depend on which have been made so far.
var platformRequests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1"), corev1.ResourceMemory: resource.MustParse("1Gi")}

// Room is what the node of a cluster of hookproof's own has left for the operator's pods to request.
func (c *Cluster) Room(ctx context.Context) (corev1.ResourceList, error) {
	nodes, err := c.Kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil || len(nodes.Items) == 0 {
		return nil, err
	}
	room := nodes.Items[0].Status.Allocatable
	for name, free := range room {
		free.Sub(platformRequests[name])
		room[name] = free
	}
	return room, nil
}
