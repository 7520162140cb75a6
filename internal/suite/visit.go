package suite

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/install/all"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/ledger"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/report"
)

// refusal is a call that does not fit the cluster that it names. Nothing has been changed.
type refusal struct{ error }

// planVisit checks what can be known of a run on somebody else's cluster without asking it.
func (p *Plan) planVisit(ctx context.Context) (err error) {
	if p.options.Kubeconfig == "" {
		if p.existing() {
			return fmt.Errorf("%s: an existing operator needs --kubeconfig FILE; hookproof never takes the current context unasked", p.Scenario.Position("install"))
		}
		return nil
	}
	if p.host, err = kube.Open(p.options.Kubeconfig); err != nil {
		return err
	}
	builds := p.Path.Describe().Builds
	for _, wanted := range slices.Concat(p.earlierOrders, p.orders) {
		builds = "the image " + wanted.Name
	}
	if builds != "" && p.options.Registry == "" {
		return fmt.Errorf("%s: %s is made on this host; give --registry REF to push it to, or name only images that the cluster can pull", p.Scenario.File(), builds)
	}
	if p.registry, err = images.NewRegistry(p.options.Registry); err != nil {
		return err
	}
	if _, err = p.Path.Objects(); err == nil && p.Scenario.UpgradeFrom != nil {
		p.earlierShipped, err = p.renderEarlier(ctx)
	}
	if err != nil {
		return fmt.Errorf("on somebody else's cluster the package must render beforehand, to show that it installs over nothing: %w", err)
	}
	return nil
}

func (p *Plan) renderEarlier(ctx context.Context) ([]*unstructured.Unstructured, error) {
	earlier := *p.Scenario
	earlier.Release, earlier.UpgradeFrom = *p.Scenario.UpgradeFrom, nil
	earlier.Install.Namespace = p.Scenario.Install.Namespace
	if chart := earlier.Install.Helm; chart != nil {
		earlier.Install.Helm = new(*chart)
		earlier.Install.Helm.Release = p.Scenario.Install.Helm.Release
	}
	path, err := all.New(ctx, &earlier, &install.Edits{})
	if err != nil {
		return nil, err
	}
	return path.Objects()
}

// visit connects to somebody else's cluster.
func (p *Platform) visit(ctx context.Context, plan *Plan) (err error) {
	if err := p.connect(ctx, plan.host); err != nil {
		return err
	}
	if p.ledger, err = ledger.OpenFor(ctx, p.direct); err != nil {
		return err
	}
	if err := p.ledger.Settle(ctx); err != nil || p.ledger.Len() > 0 {
		err := errors.Join(errors.New("a run that was cut short left objects there; `hookproof down --kubeconfig` removes them"), err, p.ledger.Release())
		p.ledger = nil
		return refusal{err}
	}
	if p.Arch, err = commonestArch(ctx, p.direct); err != nil {
		return err
	}
	p.Images, p.PullsOnly, p.environment.Cluster = plan.registry, plan.options.Registry == "", report.ExistingCluster
	if p.findImages(plan); p.PullsOnly {
		p.environment.ImageSource = string(images.Upstream)
	}
	var toMake []string
	for _, addon := range plan.Addons() {
		switch present, err := p.Kube.Serves(ctx, addon.API); {
		case err != nil:
			return err
		case present:
		case plan.existing():
			return refusal{fmt.Errorf("the owner is %s, and the cluster does not serve %s", addon.Name, addon.API)}
		case addon.Builds && p.PullsOnly:
			return refusal{fmt.Errorf("the cluster lacks %s, and the image of its stand-in needs --registry REF", addon.Name)}
		default:
			toMake = append(toMake, addon.Namespace)
		}
	}
	if err := plan.checkRoom(ctx, p.direct, toMake); err != nil {
		return err
	}
	if p.found, err = clusterWide(ctx, p.direct); err != nil {
		return err
	}
	return p.record(ctx)
}

func commonestArch(ctx context.Context, client *kube.Client) (arch string, err error) {
	nodes, err := client.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("nodes")).List(ctx, metav1.ListOptions{LabelSelector: corev1.LabelOSStable + "=linux"})
	if err != nil {
		return "", err
	}
	counts := map[string]int{}
	for _, node := range nodes.Items {
		its := node.Labels[corev1.LabelArchStable]
		if counts[its]++; counts[its] > counts[arch] {
			arch = its
		}
	}
	if arch == "" {
		return "", errors.New("the cluster has no Linux node")
	}
	return arch, nil
}

// checkRoom refuses to install over anything, since the uninstall would take it along: a CRD with all its objects.
func (p *Plan) checkRoom(ctx context.Context, client *kube.Client, addonNamespaces []string) error {
	namespace := p.Path.Describe().Namespace
	if p.existing() {
		if exists, err := client.Exists(ctx, objects.Ref{Resource: objects.Namespaces, Name: namespace}); err != nil || exists {
			return err
		}
		return refusal{fmt.Errorf("the cluster has no namespace %s", namespace)}
	}
	refs, err := client.LocateServed(ctx, slices.Concat(p.shipped, p.earlierShipped), namespace)
	if err != nil {
		return err
	}
	for _, name := range append(addonNamespaces, namespace, install.RelocatedNamespace, probe.DefaultCaseNamespace) {
		refs = append(refs, objects.Ref{Resource: objects.Namespaces, Name: name})
	}
	for _, ref := range refs {
		if exists, err := client.Exists(ctx, ref); err != nil {
			return err
		} else if exists {
			return refusal{fmt.Errorf("%s is on the cluster already, and hookproof installs over nothing; to test an operator that is there, use the install path `existing`", ref)}
		}
	}
	return nil
}

// scope is what counts as the operator's.
func (r *Run) scope() probe.Scope {
	switch {
	case r.plan.existing():
		home := objects.Ref{Resource: objects.Namespaces, Name: r.plan.Path.Describe().Namespace}
		return probe.Scope{Has: func(ref objects.Ref) bool { return ref == home }, Existing: true, Services: r.plan.Scenario.Install.Existing.Services}
	case r.plan.host != nil:
		return probe.Scope{Has: r.platform.ledger.Has}
	}
	return probe.Scope{}
}
