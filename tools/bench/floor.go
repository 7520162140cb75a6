package main

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	kind "sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"

	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/host/stopwatch"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/addons"
	"github.com/hookproof/hookproof/internal/platform/admit"
	"github.com/hookproof/hookproof/internal/platform/engine"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// floor is a plain install with no checks, one step after another. docs/figures.md fixes the procedure.
type floor struct {
	plan     *suite.Plan
	valid    *cases.Case // the object of its one admission
	cluster  addons.Cluster
	node     nodes.Node
	archives []images.Archive
	ids      map[string]string
}

func timeFloor(ctx context.Context, plan *suite.Plan) (timed sample, err error) {
	valid, err := firstValid(slices.Concat(plan.Cases, plan.Samples))
	if err != nil {
		return timed, err
	}
	found, err := engine.Find(ctx)
	if err != nil {
		return timed, err
	}
	f := &floor{plan: plan, valid: valid, ids: map[string]string{}}
	nodeImage, err := f.gather(ctx, found)
	if err != nil {
		return timed, err
	}
	dir, err := os.MkdirTemp("", "hookproof-floor-")
	if err != nil {
		return timed, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	provider := kind.NewProvider(map[string]kind.ProviderOption{"docker": kind.ProviderWithDocker(), "podman": kind.ProviderWithPodman()}[found.Name])
	name, kubeconfig := filepath.Base(dir), filepath.Join(dir, "kubeconfig")
	watching, stop := context.WithCancel(ctx)
	defer stop()

	began := time.Now()
	timed.phases = map[string]float64{}
	step := func(phase string, do func() error) error {
		defer func(began time.Time) { timed.phases[phase] = stopwatch.Since(began) }(time.Now())
		return do()
	}
	err = step("create the cluster", func() error {
		// The proxy mode is the only one that every node image has.
		config := &v1alpha4.Cluster{Networking: v1alpha4.Networking{KubeProxyMode: v1alpha4.NFTablesProxyMode}}
		if err := provider.Create(name, kind.CreateWithV1Alpha4Config(config), kind.CreateWithNodeImage(nodeImage), kind.CreateWithKubeconfigPath(kubeconfig)); err != nil {
			return err
		}
		all, err := provider.ListNodes(name)
		if err != nil {
			return err
		}
		f.node = all[0]
		if f.cluster.Kube, err = kube.Open(kubeconfig); err != nil {
			return err
		}
		return f.cluster.Kube.WatchForChanges(watching)
	})
	for _, next := range []struct {
		phase string
		do    func(context.Context) error
	}{{"load the images", f.load}, {"install the add-ons", f.installAddons}, {"install the operator", f.install}, {"one accepted admission", f.admit}} {
		if err == nil {
			err = step(next.phase, func() error { return next.do(ctx) })
		}
	}
	err = errors.Join(err, step("delete the cluster", func() error { return deleteAsARunDoes(context.WithoutCancel(ctx), found, name) }))
	timed.seconds = stopwatch.Since(began)
	return timed, err
}

func firstValid(list []*cases.Case) (*cases.Case, error) {
	for _, c := range list {
		if c.Expect == cases.Accepted {
			return c, nil
		}
	}
	return nil, errors.New("it ends with an accepted admission, so the scenario needs a valid object under `cases`")
}

// deleteAsARunDoes gives both sides the same teardown. kind's own waits about 9 s for the node to stop.
func deleteAsARunDoes(ctx context.Context, found engine.Engine, cluster string) error {
	if _, err := found.RemoveContainers(ctx, "io.x-k8s.kind.cluster="+cluster); err != nil {
		return err
	}
	return found.RemoveVolumes(ctx, cluster+"-control-plane")
}

// gather builds and finds the images, before the clock starts.
func (f *floor) gather(ctx context.Context, found engine.Engine) (nodeImage string, err error) {
	provider, err := images.ProviderFromEnvironment()
	if err != nil {
		return "", err
	}
	provider.Arch = found.Arch
	f.cluster = addons.Cluster{Arch: found.Arch, Images: f, Provide: func(context.Context, images.Component) error { return nil }}
	for i, component := range f.plan.Components() {
		archive, err := provider.Resolve(f.plan.Components()...).Archive(ctx, component)
		if err == nil && i == 0 {
			nodeImage, err = images.LoadNode(ctx, found, component, archive)
		} else {
			f.archives = append(f.archives, archive)
		}
		if err != nil {
			return "", err
		}
	}
	// As in a run, or a package with imagePullPolicy Always would ask a registry for them.
	for _, image := range f.plan.Scenario.Images {
		f.plan.Edits.UseImage(image, images.Tagged(image.Name))
	}
	own, err := f.plan.BuildImages(ctx, found.Arch)
	f.archives = append(f.archives, own...)
	return nodeImage, err
}

func (f *floor) load(ctx context.Context) error {
	for _, archive := range f.archives {
		if err := f.Deliver(ctx, archive); err != nil {
			return err
		}
	}
	return nil
}

func (f *floor) installAddons(ctx context.Context) error {
	for _, addon := range f.plan.Addons {
		if err := addon.Install(ctx, f.cluster); err != nil {
			return err
		}
		if err := addon.Ready(ctx, f.cluster.Kube); err != nil {
			return err
		}
	}
	return nil
}

func (f *floor) install(ctx context.Context) error {
	client := f.cluster.Kube
	err := cmp.Or(client.EnsureNamespace(ctx, f.plan.Path.Describe().Namespace, nil), f.plan.Path.Prepare(ctx, f.cluster))
	if err != nil {
		return err
	}
	return f.plan.Path.Install(ctx, client)
}

// admit waits for an entry too, since with none an object is accepted at once.
func (f *floor) admit(ctx context.Context) error {
	client := f.cluster.Kube
	return client.Await(ctx, "an accepted admission", addons.Timeout, func(ctx context.Context) error {
		registered, err := client.Metadata.Resource(objects.Validating).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name!=cert-manager-webhook"})
		if err != nil || len(registered.Items) == 0 {
			return cmp.Or(err, errors.New("no webhook is registered"))
		}
		outcome, err := admit.Admitter{Kube: client, Namespace: metav1.NamespaceDefault}.Try(ctx, f.valid)
		return cmp.Or(err, f.valid.JudgeVerdict(outcome))
	})
}

// Deliver does as `kind load image-archive`.
func (f *floor) Deliver(_ context.Context, archive images.Archive) error {
	file, err := os.Open(archive.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	maps.Copy(f.ids, archive.IDs)
	return nodeutils.LoadImageArchive(f.node, file)
}

func (*floor) Reference(image string) string { return image }

func (f *floor) Pinned(_ context.Context, image string) (string, error) {
	pinned := images.Repository(image) + "@" + f.ids[image]
	return pinned, nodeutils.ReTagImage(f.node, image, pinned)
}
