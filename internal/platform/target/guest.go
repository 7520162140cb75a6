package target

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/internal/platform/ledger"
	"github.com/hookproof/hookproof/pkg/report"
)

// Guest is a run on somebody else's cluster, which it leaves as it found it.
type Guest struct {
	cluster Cluster
	host    *kube.Client

	ledger *ledger.Ledger // nil until the preflight has taken it
	// found are the cluster-wide objects from before the run.
	found []string
	// preserved is set once an existing operator's objects are stored, to be put back.
	preserved bool
}

// NewGuest sends no request. With no registry, the cluster must be able to pull every image.
func NewGuest(kubeconfig, registry string) (*Guest, error) {
	host, err := kube.Open(kubeconfig)
	if err != nil {
		return nil, err
	}
	destination, err := images.NewRegistry(registry)
	if err != nil {
		return nil, err
	}
	g := &Guest{host: host}
	g.cluster.Images, g.cluster.PullsOnly = destination, registry == ""
	return g, nil
}

// Minor returns the cluster's version, such as 1.34, or nothing if it does not answer. Preflight reports that.
func (g *Guest) Minor(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	server, _ := g.host.Version(ctx)
	parsed, err := version.ParseMajorMinor(server)
	if err != nil {
		return ""
	}
	return parsed.String()
}

// Cluster is filled in by Preflight.
func (g *Guest) Cluster() *Cluster { return &g.cluster }

// Labels names the cluster by its address.
func (g *Guest) Labels(Needs) Labels {
	return Labels{Where: "the cluster at " + g.host.Config.Host, Preflight: "connect", Start: "the operator's images"}
}

// Preflight connects, and refuses a run that would install over anything.
func (g *Guest) Preflight(ctx context.Context, needs Needs) (err error) {
	c := &g.cluster
	if err := c.connect(ctx, g.host); err != nil {
		return err
	}
	if err := g.takeLedger(ctx); err != nil {
		return err
	}
	c.Arch, err = commonestArch(ctx, g.host)
	if err != nil {
		return err
	}
	c.environment.Cluster = report.ExistingCluster
	c.findImages(needs.Provider, needs.AddonImages())
	if c.PullsOnly {
		c.environment.ImageSource = string(images.Upstream)
	}
	if err := g.checkRoom(ctx, needs); err != nil {
		return err
	}
	g.found, err = clusterWide(ctx, g.host)
	if err != nil {
		return err
	}
	return c.record(ctx, g.ledger)
}

func (g *Guest) takeLedger(ctx context.Context) error {
	taken, err := ledger.OpenFor(ctx, g.host)
	if err != nil {
		return err
	}
	err = taken.Adopt(ctx)
	if err == nil {
		err = taken.Settle(ctx)
	}
	if err != nil || taken.Len() > 0 {
		leftovers := errors.New("a run that was cut short left objects there, unless it is still under way; `hookproof down --kubeconfig` removes them and restores the operator")
		return Refusal{errors.Join(leftovers, err, taken.Release())}
	}
	g.ledger = taken
	return nil
}

func commonestArch(ctx context.Context, client *kube.Client) (commonest string, err error) {
	linux := metav1.ListOptions{LabelSelector: corev1.LabelOSStable + "=linux"}
	nodes, err := client.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("nodes")).List(ctx, linux)
	if err != nil {
		return "", err
	}
	counts := map[string]int{}
	for _, node := range nodes.Items {
		arch := node.Labels[corev1.LabelArchStable]
		counts[arch]++
		if counts[arch] > counts[commonest] {
			commonest = arch
		}
	}
	if commonest == "" {
		return "", errors.New("the cluster has no Linux node")
	}
	return commonest, nil
}

// checkRoom refuses to install over anything, since the uninstall would take it along: a CRD with all its objects.
func (g *Guest) checkRoom(ctx context.Context, needs Needs) error {
	addonNamespaces, err := g.addonsToMake(ctx, needs)
	if err != nil {
		return err
	}
	namespace := needs.Namespace
	if needs.isExisting() {
		exists, err := g.host.Exists(ctx, objects.NamespaceRef(namespace))
		if err != nil {
			return err
		}
		if !exists {
			return Refusal{fmt.Errorf("the cluster has no namespace %s", namespace)}
		}
		return nil
	}
	refs, err := g.host.LocateServed(ctx, needs.Shipped, namespace)
	if err != nil {
		return err
	}
	refs = append(refs, lists.Map(slices.Concat(addonNamespaces, []string{namespace}, needs.Reserved), objects.NamespaceRef)...)
	for _, ref := range refs {
		exists, err := g.host.Exists(ctx, ref)
		if err != nil {
			return err
		}
		if exists {
			return Refusal{fmt.Errorf("%s is on the cluster already, and hookproof installs over nothing; to test an operator that is there, use the install path `existing`", ref)}
		}
	}
	return nil
}

// addonsToMake returns the namespaces of the add-ons that the cluster lacks.
func (g *Guest) addonsToMake(ctx context.Context, needs Needs) (namespaces []string, err error) {
	for _, addon := range needs.Addons {
		present, err := g.host.Serves(ctx, addon.API)
		switch {
		case err != nil:
			return nil, err
		case present:
		case needs.isExisting():
			return nil, Refusal{fmt.Errorf("the owner is %s, and the cluster does not serve %s", addon.Name, addon.API)}
		case addon.Builds && g.cluster.PullsOnly:
			return nil, Refusal{fmt.Errorf("the cluster lacks %s, and the image of its stand-in needs --registry REF", addon.Name)}
		default:
			namespaces = append(namespaces, addon.Namespace)
		}
	}
	return namespaces, nil
}

// Start has nothing to do.
func (g *Guest) Start(context.Context, Needs) error { return nil }

// BeforeInstall notes what the cluster will make for the run.
func (g *Guest) BeforeInstall(_ context.Context, needs Needs) error {
	return g.ledger.Expect(needs.MadeByCluster...)
}

// Made goes by the ledger.
func (g *Guest) Made() (func(objects.Ref) bool, bool) {
	if g.ledger == nil {
		return nil, false
	}
	return g.ledger.Has, g.ledger.Len() > 0
}
