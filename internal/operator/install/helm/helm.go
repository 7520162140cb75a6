// Package helm installs a chart with the SDK of Helm 3 or of Helm 4.
package helm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/host/detach"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/platform/addons"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/scenario"
)

type path struct {
	install.Direct
	sdk              sdk
	current, earlier *source
	edits            *install.Edits
	name, namespace  string
	timeout          time.Duration
	minor            string                       // of Kubernetes, for rendering without a cluster
	apis             []string                     // that the cluster would serve, for the same
	shipped          []*unstructured.Unstructured // by the last install or upgrade
	text             string                       // that shipped was read from
	shippedEarlier   []*unstructured.Unstructured
}

// sdk is one major version of Helm.
type sdk interface {
	major() int
	// parseValues reads the text of a values file.
	parseValues([]byte) (map[string]any, error)
	// install only renders if the command has no cluster.
	install(context.Context, command) (rendered, error)
	upgrade(context.Context, command) (rendered, error)
	rollBack(command) error
	uninstall(command) error
}

// command is what one call of Helm is given.
type command struct {
	*path
	client *kube.Client
	from   *source
	// waits is --wait, for an install.
	waits bool
	// forces is --force-conflicts, for an upgrade. Helm 3 meets no conflicts.
	forces bool
}

// rendered are the manifests of a release, its crds folders and its hooks.
type rendered []string

// New reads the scenario's charts. It returns nil if the scenario uses another path.
func New(ctx context.Context, s *scenario.Scenario, setting install.Setting) (install.Path, error) {
	if s.Install.Helm == nil {
		return nil, nil
	}
	edits := setting.Edits
	var chosen sdk = helm4{}
	if s.Install.Helm.HelmVersion == 3 {
		chosen = helm3{}
	}
	current, err := load(ctx, chosen, s.Install, edits)
	if err != nil {
		return nil, err
	}
	p := &path{
		sdk: chosen, current: current, edits: edits, timeout: s.Timeouts.Install,
		name: cmp.Or(s.Install.Helm.Release, current.chart.Name()), namespace: cmp.Or(s.Install.Namespace, install.DefaultNamespace),
		minor: strings.TrimPrefix(cmp.Or(setting.Kubernetes, fittingKubernetes(current.chart.Metadata.KubeVersion)), "1."),
	}
	p.apis = servedAPIs(p.minor)
	if s.Certificates.Owner == addons.CertManager.Name || s.Certificates.Owner == "" || slices.Contains(s.Addons, addons.CertManager.Name) {
		p.apis = append(p.apis, addons.CertManager.API, addons.CertManager.API+"/Certificate", addons.CertManager.API+"/Issuer")
	}
	if err := chartutil.ValidateReleaseName(p.name); err != nil {
		return nil, fmt.Errorf("release %q: %w", p.name, err)
	}
	if s.UpgradeFrom != nil {
		p.earlier, err = load(ctx, chosen, s.UpgradeFrom.Install, edits)
	}
	return p, err
}

func (p *path) Describe() install.Description {
	description := install.Description{Name: "helm", Namespace: p.namespace, Digest: install.Digest(p.current.files), Values: p.current.given, Secrets: p.current.secrets}
	description.HelmVersion, description.Kubernetes = p.sdk.major(), "1."+p.minor
	if p.earlier != nil {
		description.Secrets = slices.Concat(description.Secrets, p.earlier.secrets)
	}
	return description
}

func (p *path) Objects() ([]*unstructured.Unstructured, error) {
	if p.shipped == nil {
		if err := p.keep(p.sdk.install(context.Background(), command{path: p, from: p.current})); err != nil {
			return nil, err
		}
	}
	return p.shipped, nil
}

func (p *path) Entries() (webhooks.Entries, error) { return install.EntriesOf(p) }

func (p *path) keep(manifests rendered, err error) error {
	if err != nil {
		return fmt.Errorf("helm: %w", withVersionHint(withoutValues(err, p.current, p.earlier)))
	}
	p.text = strings.Join(manifests, "\n---\n")
	all, err := objects.Parse([]byte(p.text))
	p.current.schemas.putInto(all)
	p.shipped = slices.DeleteFunc(all, func(object *unstructured.Unstructured) bool {
		return strings.HasPrefix(object.GetAnnotations()[install.HookAnnotation], "test") // only `helm test` runs these
	})
	return withoutValues(err, p.current, p.earlier)
}

func (p *path) installWith(ctx context.Context, c command) error {
	if err := p.handOverNamespace(ctx, c.client); err != nil {
		return err
	}
	// Helm waits up to a minute for its CRDs before it looks at ctx.
	if err := p.keep(detach.Call(ctx, func() (rendered, error) { return p.sdk.install(ctx, c) })); err != nil {
		return err
	}
	// Only now, since a chart may render an object for a real cluster alone.
	return p.edits.AllMatched(c.from.patches)
}

// handOverNamespace lets a chart that ships the release's own Namespace adopt it. Helm needs it
// beforehand for its record, and would refuse to install over it.
func (p *path) handOverNamespace(ctx context.Context, client *kube.Client) error {
	shipped, _ := p.Objects() // a chart that does not render fails in the install itself
	if !objects.Has(shipped, "Namespace", p.namespace) {
		return nil
	}
	p.edits.Notef("made the Namespace %s beforehand, for the chart to adopt", p.namespace)
	return client.Patch(ctx, objects.NamespaceRef(p.namespace), types.MergePatchType, kube.Nested(map[string]any{
		"labels":      map[string]string{"app.kubernetes.io/managed-by": "Helm"},
		"annotations": map[string]string{releaseAnnotation: p.name, "meta.helm.sh/release-namespace": p.namespace},
	}, "metadata"))
}

func (p *path) Install(ctx context.Context, client *kube.Client) error {
	return p.installWith(ctx, command{path: p, client: client, from: p.current})
}

func (p *path) InstallAndWait(ctx context.Context, client *kube.Client) error {
	return p.installWith(ctx, command{path: p, client: client, from: p.current, waits: true})
}

func (p *path) Reapply(ctx context.Context, client *kube.Client) error {
	return p.upgradeWith(ctx, command{path: p, client: client, from: p.current})
}

func (p *path) ReapplyByForce(ctx context.Context, client *kube.Client) error {
	return p.upgradeWith(ctx, command{path: p, client: client, from: p.current, forces: true})
}

func (p *path) upgradeWith(ctx context.Context, c command) error {
	return p.keep(detach.Call(ctx, func() (rendered, error) { return p.sdk.upgrade(ctx, c) }))
}

func (p *path) Uninstall(ctx context.Context, client *kube.Client) error {
	return command{path: p, client: client, from: p.current}.detached(ctx, p.sdk.uninstall)
}

// detached is for a call of Helm that takes no context, and that a hook can keep for minutes.
func (c command) detached(ctx context.Context, call func(command) error) error {
	if _, err := detach.Call(ctx, func() (any, error) { return nil, call(c) }); err != nil {
		return fmt.Errorf("helm: %w", err)
	}
	return nil
}

func (p *path) Relocated() (install.Path, error) {
	moved := *p
	moved.name, moved.namespace, moved.shipped = "renamed", install.RelocatedNamespace, nil
	return &moved, nil
}

// Run makes a command Helm's post-renderer.
func (c command) Run(manifests *bytes.Buffer) (*bytes.Buffer, error) {
	edited, err := c.edits.ApplyToText(manifests.Bytes(), c.from.patches)
	return bytes.NewBuffer(edited), err
}
