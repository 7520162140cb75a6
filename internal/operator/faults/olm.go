package faults

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/addons"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// PauseOLM stops the part of hookproof's own OLM that keeps certificates and Deployments. Its undo is never nil.
func PauseOLM(ctx context.Context, client *kube.Client) (Undo, error) {
	const name = "olm-operator"
	deployment := objects.Ref{Resource: objects.Deployments, Namespace: addons.OLM.Namespace, Name: name}
	scale := func(ctx context.Context, replicas int) error {
		return client.Patch(ctx, deployment, types.MergePatchType, kube.Nested(replicas, "spec", "replicas"))
	}
	resume := func(ctx context.Context) error { return errors.Join(scale(ctx, 1), addons.OLM.Ready(ctx, client)) }
	if err := scale(ctx, 0); err != nil {
		return resume, err
	}
	return resume, client.Await(ctx, "OLM to stop", time.Minute, func(ctx context.Context) error {
		pods, err := client.Metadata.Resource(objects.Pods).Namespace(deployment.Namespace).List(ctx, metav1.ListOptions{LabelSelector: "app=" + name})
		if err == nil && len(pods.Items) > 0 {
			return errors.New("its pod is still there")
		}
		return err
	})
}
