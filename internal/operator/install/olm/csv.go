package olm

import (
	"context"
	"errors"
	"slices"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/retry"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// CSV is a ClusterServiceVersion by its name. Scaling and restarting go through it, since OLM undoes
// a change to the Deployment itself.
type CSV string

// Ref names it.
func (c CSV) Ref(namespace string) objects.Ref {
	return objects.Ref{Resource: objects.CSVs, Namespace: namespace, Name: string(c)}
}

// Scale sets the replicas of one of its Deployments.
func (c CSV) Scale(ctx context.Context, client *kube.Client, workload objects.Ref, replicas int32) error {
	return c.edit(ctx, client, workload, func(deployment *appsv1.DeploymentSpec) { deployment.Replicas = &replicas })
}

// Restart starts a rollout of one of its Deployments.
func (c CSV) Restart(ctx context.Context, client *kube.Client, workload objects.Ref) error {
	return c.edit(ctx, client, workload, func(deployment *appsv1.DeploymentSpec) {
		deployment.Template.Annotations = labels.Merge(deployment.Template.Annotations, install.RestartAnnotation())
	})
}

func (c CSV) edit(ctx context.Context, client *kube.Client, workload objects.Ref, edit func(*appsv1.DeploymentSpec)) error {
	csvs := operators(client).OperatorsV1alpha1().ClusterServiceVersions(workload.Namespace)
	return retry.RetryOnConflict(kube.OnConflict, func() error {
		csv, err := csvs.Get(ctx, string(c), metav1.GetOptions{})
		if err != nil {
			return err
		}
		deployments := csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs
		index := slices.IndexFunc(deployments, func(spec operatorsv1alpha1.StrategyDeploymentSpec) bool { return spec.Name == workload.Name })
		if index < 0 {
			return errors.New(workload.String() + " is not in the CSV")
		}
		edit(&deployments[index].Spec)
		_, err = csvs.Update(ctx, csv, metav1.UpdateOptions{})
		return err
	})
}
