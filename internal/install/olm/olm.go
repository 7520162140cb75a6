// Package olm installs a bundle as a cluster's administrator would: through a catalog, an
// OperatorGroup and a Subscription.
package olm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-lifecycle-manager/pkg/api/client/clientset/versioned"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/retry"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/addons"
	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/scenario"
)

type path struct {
	current, earlier *bundle
	namespace        string
	catalog          string
	timeout          time.Duration
	wanted           *bundle // the release last asked for
}

// New reads the scenario's bundles. It returns nil if the scenario uses another path.
func New(s *scenario.Scenario) (install.Path, error) {
	if s.Install.OLM == nil {
		return nil, nil
	}
	current, err := loadBundle(s.Install)
	if err != nil {
		return nil, err
	}
	p := &path{current: current, wanted: current, namespace: cmp.Or(s.Install.Namespace, install.DefaultNamespace), timeout: s.Timeouts.Install}
	if s.UpgradeFrom != nil {
		if p.earlier, err = loadBundle(s.UpgradeFrom.Install); err != nil {
			return nil, err
		}
		if p.earlier.csv.Name == current.csv.Name || p.earlier.csv.Spec.Version.EQ(current.csv.Spec.Version.Version) {
			return nil, fmt.Errorf("the earlier bundle needs another name and version than %s", current.csv.Name)
		}
	}
	_, err = p.targetNamespaces()
	return p, err
}

func operators(client *kube.Client) versioned.Interface {
	return versioned.NewForConfigOrDie(client.Config) // other clients were made from the same settings
}

func (p *path) releases() []*bundle {
	if p.earlier == nil {
		return []*bundle{p.current}
	}
	return []*bundle{p.earlier, p.current}
}

// targetNamespaces picks the widest install mode. OLM limits the webhooks to these namespaces, so
// the cases' namespace must be among them.
func (p *path) targetNamespaces() ([]any, error) {
	supports := func(mode operatorsv1alpha1.InstallModeType) bool {
		return slices.Contains(p.current.csv.Spec.InstallModes, operatorsv1alpha1.InstallMode{Type: mode, Supported: true})
	}
	switch {
	case supports(operatorsv1alpha1.InstallModeTypeAllNamespaces):
		return nil, nil
	case supports(operatorsv1alpha1.InstallModeTypeSingleNamespace), p.namespace == probe.CaseNamespace:
		return []any{probe.CaseNamespace}, nil
	}
	return nil, fmt.Errorf("the bundle watches only its own namespace; set install.namespace to %s, where the cases go", probe.CaseNamespace)
}

func (p *path) Describe() install.Description {
	return install.Description{Name: "olm", Namespace: p.namespace, Digest: p.current.digest, Addons: []addons.Addon{addons.OLM}}
}

func (p *path) Objects() ([]*unstructured.Unstructured, error) { return p.current.objects, nil }

func (p *path) Install(ctx context.Context, client *kube.Client) error {
	return p.subscribe(ctx, client, p.current, operatorsv1alpha1.ApprovalAutomatic)
}

// InstallEarlier approves by hand, or OLM would go straight on to the head of the channel.
func (p *path) InstallEarlier(ctx context.Context, client *kube.Client) error {
	if err := p.subscribe(ctx, client, p.earlier, operatorsv1alpha1.ApprovalManual); err != nil {
		return err
	}
	return p.approve(ctx, client, p.earlier)
}

func (p *path) Upgrade(ctx context.Context, client *kube.Client) error {
	return p.approve(ctx, client, p.current)
}

func (p *path) Reapply(ctx context.Context, client *kube.Client) error { return p.Install(ctx, client) }

func (p *path) Uninstall(ctx context.Context, client *kube.Client) error {
	// The Subscription goes first, or it would bring the CSV back.
	refs := []kube.Ref{p.ref("subscriptions", p.current.packageName())}
	for _, release := range p.releases() {
		refs = append(refs, p.ref("clusterserviceversions", release.csv.Name))
	}
	return client.DeleteAndWait(ctx, p.timeout, refs...)
}

func (p *path) ref(resource, name string) kube.Ref {
	return kube.Ref{Resource: operatorsv1alpha1.SchemeGroupVersion.WithResource(resource), Namespace: p.namespace, Name: name}
}

func (p *path) Scale(ctx context.Context, client *kube.Client, workload kube.Ref, replicas int32) error {
	return p.editDeployment(ctx, client, workload, func(deployment *operatorsv1alpha1.StrategyDeploymentSpec) {
		deployment.Spec.Replicas = &replicas
	})
}

func (p *path) Restart(ctx context.Context, client *kube.Client, workload kube.Ref) error {
	return p.editDeployment(ctx, client, workload, func(deployment *operatorsv1alpha1.StrategyDeploymentSpec) {
		deployment.Spec.Template.Annotations = labels.Merge(deployment.Spec.Template.Annotations, install.RestartAnnotation())
	})
}

// editDeployment goes through the CSV, since OLM undoes a change to the Deployment itself.
func (p *path) editDeployment(ctx context.Context, client *kube.Client, workload kube.Ref, edit func(*operatorsv1alpha1.StrategyDeploymentSpec)) error {
	csvs := operators(client).OperatorsV1alpha1().ClusterServiceVersions(p.namespace)
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		csv, err := csvs.Get(ctx, p.wanted.csv.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		deployments := csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs
		index := slices.IndexFunc(deployments, func(spec operatorsv1alpha1.StrategyDeploymentSpec) bool { return spec.Name == workload.Name })
		if index < 0 {
			return errors.New(workload.String() + " is not in the CSV")
		}
		edit(&deployments[index])
		_, err = csvs.Update(ctx, csv, metav1.UpdateOptions{})
		return err
	})
}

func (p *path) Relocated() (install.Path, error) {
	moved := *p
	moved.namespace = install.RelocatedNamespace
	_, err := moved.targetNamespaces()
	return &moved, err
}
