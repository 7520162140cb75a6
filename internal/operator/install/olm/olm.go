// Package olm installs a bundle as a cluster's administrator would: through a catalog, an
// OperatorGroup and a Subscription.
package olm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-lifecycle-manager/pkg/api/client/clientset/versioned"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/platform/addons"
	"github.com/hookproof/hookproof/internal/platform/admit"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/scenario"
)

type path struct {
	current, earlier *bundle
	edits            *install.Edits
	mode             operatorsv1alpha1.InstallModeType
	namespace        string
	caseNamespace    string
	catalog          objects.Ref
	timeout          time.Duration
	prerequisites    []string
	wanted           *bundle // the release last asked for
}

// New reads the scenario's bundles. It returns nil if the scenario uses another path.
func New(ctx context.Context, s *scenario.Scenario, setting install.Setting) (install.Path, error) {
	if s.Install.OLM == nil {
		return nil, nil
	}
	edits := setting.Edits
	current, err := loadBundle(ctx, s.Install, edits)
	if err != nil {
		return nil, err
	}
	p := &path{
		current: current, wanted: current, edits: edits, timeout: s.Timeouts.Install, prerequisites: s.Prerequisites,
		namespace: cmp.Or(s.Install.Namespace, install.DefaultNamespace), caseNamespace: cmp.Or(s.CaseNamespace, admit.DefaultNamespace),
	}
	if s.UpgradeFrom != nil {
		if p.earlier, err = loadBundle(ctx, s.UpgradeFrom.Install, edits); err != nil {
			return nil, err
		}
		if p.earlier.csv.Name == current.csv.Name || p.earlier.csv.Spec.Version.EQ(current.csv.Spec.Version.Version) {
			return nil, fmt.Errorf("the earlier bundle needs another name and version than %s", current.csv.Name)
		}
	}
	p.mode, err = chooseMode(current.csv, s.Install.OLM.InstallMode)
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

func (p *path) Describe() install.Description {
	description := install.Description{
		Name: "olm", Namespace: p.namespace, Digest: install.Digest(p.current.files), Addons: []addons.Addon{addons.OLM},
		WatchesOwnNamespace: p.mode == operatorsv1alpha1.InstallModeTypeOwnNamespace,
	}
	for _, release := range p.releases() {
		if release.image == "" || !slices.Equal(release.objects, release.written) {
			description.Builds = "the bundle's image"
		}
		for _, object := range release.objects {
			resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
			if slices.Contains([]string{"CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding", "PriorityClass"}, object.GetKind()) {
				description.MadeByCluster = append(description.MadeByCluster, objects.Ref{Resource: resource, Name: object.GetName()})
			}
		}
	}
	for _, namespace := range []string{p.namespace, install.RelocatedNamespace} {
		description.MadeByCluster = append(description.MadeByCluster, objects.Ref{
			Resource: schema.GroupVersionResource{Group: operatorsv1alpha1.GroupName, Version: "v1", Resource: "operators"}, Name: p.current.packageName() + "." + namespace,
		})
	}
	return description
}

func (p *path) Objects() ([]*unstructured.Unstructured, error) { return p.current.objects, nil }

func (p *path) Origins() (install.Origins, error) { return p.current.origins, nil }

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
	refs := []objects.Ref{p.ref("subscriptions", p.current.packageName())}
	for _, release := range p.releases() {
		refs = append(refs, CSV(release.csv.Name).Ref(p.namespace))
	}
	return client.DeleteAndWait(ctx, p.timeout, refs...)
}

func (p *path) ref(resource, name string) objects.Ref {
	return objects.Ref{Resource: operatorsv1alpha1.SchemeGroupVersion.WithResource(resource), Namespace: p.namespace, Name: name}
}

func (p *path) Scale(ctx context.Context, client *kube.Client, workload objects.Ref, replicas int32) error {
	return CSV(p.wanted.csv.Name).Scale(ctx, client, workload, replicas)
}

func (p *path) Restart(ctx context.Context, client *kube.Client, workload objects.Ref) error {
	return CSV(p.wanted.csv.Name).Restart(ctx, client, workload)
}

func (p *path) Relocated() (install.Path, error) {
	moved := *p
	moved.namespace = install.RelocatedNamespace
	return &moved, nil
}
