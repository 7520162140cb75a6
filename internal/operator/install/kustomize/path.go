// Package kustomize installs a kustomization, or plain manifests, by server-side apply.
package kustomize

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/scenario"
)

type path struct {
	install.Direct
	description      install.Description
	spec             scenario.Install
	builder          builder // for a kustomization
	edits            *install.Edits
	timeout          time.Duration
	current, earlier []*unstructured.Unstructured // patched, and still with the images that they name
}

// renderer returns a release's objects, in the namespace if one is given.
type renderer func(spec scenario.Install, namespace string) (rendering, error)

type rendering struct {
	objects []*unstructured.Unstructured
	// sources are the contents of the files that were read, and secrets the charts' secret values. Both are nil without charts.
	sources, secrets [][]byte
}

// digest is of the sources where there are charts, since a chart may render otherwise each time, as with a new certificate.
func (r rendering) digest() (string, error) {
	if r.sources == nil {
		text, err := objects.Format(r.objects...)
		return install.Digest(map[string][]byte{"": text}), err
	}
	// The files' names are left out, since they depend on where the project is.
	numbered := map[string][]byte{}
	for i, content := range slices.SortedFunc(slices.Values(r.sources), bytes.Compare) {
		numbered[strconv.Itoa(i)] = content
	}
	return install.Digest(numbered), nil
}

func newPath(name string, render renderer, s *scenario.Scenario, edits *install.Edits) (p *path, err error) {
	p = &path{description: install.Description{Name: name}, spec: s.Install, edits: edits, timeout: s.Timeouts.Install}
	if p.current, p.description.Digest, err = p.patched(render, s.Install, s.Install.Namespace); err != nil {
		return nil, err
	}
	namespace := s.Install.Namespace
	// A DaemonSet counts last, since an agent on each node often has a namespace of its own.
	for _, kinds := range [][]string{{"Deployment", "StatefulSet"}, {"DaemonSet"}} {
		for _, workload := range objects.OfKind(p.current, kinds...) {
			namespace = cmp.Or(namespace, workload.GetNamespace())
		}
	}
	if namespace == "" {
		namespace = install.MeantNamespace(p.current)
		if namespace != "" {
			edits.Notef("installed into the namespace %s, which some objects name and the workloads do not", namespace)
		}
	}
	p.description.Namespace = cmp.Or(namespace, install.DefaultNamespace)
	// Such a kustomization cannot be applied as it is, and is meant to be given a namespace.
	if s.Install.Kustomize != nil && namespace == "" && install.BindsAccountOfNoNamespace(p.current) {
		p.spec.Namespace = p.description.Namespace
		edits.Notef("set the kustomization's namespace to %s, since a binding's ServiceAccount has none", p.spec.Namespace)
		if p.current, p.description.Digest, err = p.patched(render, p.spec, p.spec.Namespace); err != nil {
			return nil, err
		}
	}
	if s.UpgradeFrom != nil {
		p.earlier, _, err = p.patched(render, s.UpgradeFrom.Install, p.spec.Namespace)
	}
	return p, err
}

func (p *path) patched(render renderer, spec scenario.Install, namespace string) (patched []*unstructured.Unstructured, digest string, err error) {
	rendered, err := render(spec, namespace)
	if err != nil {
		return nil, "", err
	}
	if digest, err = rendered.digest(); err != nil {
		return nil, "", err
	}
	p.description.Secrets = slices.Concat(p.description.Secrets, rendered.secrets)
	if patched, err = p.edits.Apply(rendered.objects, spec.Patches); err != nil {
		return nil, "", err
	}
	return patched, digest, p.edits.AllMatched(spec.Patches)
}

func (p *path) Describe() install.Description { return p.description }

func (p *path) Objects() ([]*unstructured.Unstructured, error) { return p.current, nil }

func (p *path) Entries() (webhooks.Entries, error) { return install.EntriesOf(p) }

func (p *path) apply(ctx context.Context, client *kube.Client, release []*unstructured.Unstructured) error {
	edited, err := p.edits.Apply(release, nil)
	if err != nil {
		return err
	}
	return client.Apply(ctx, edited, p.description.Namespace)
}

func (p *path) Install(ctx context.Context, client *kube.Client) error {
	return p.apply(ctx, client, p.current)
}

func (p *path) InstallEarlier(ctx context.Context, client *kube.Client) error {
	return p.apply(ctx, client, p.earlier)
}

// Upgrade prunes nothing, and neither does kubectl unless asked.
func (p *path) Upgrade(ctx context.Context, client *kube.Client) error { return p.Install(ctx, client) }
func (p *path) Reapply(ctx context.Context, client *kube.Client) error { return p.Install(ctx, client) }

// Rollback also removes what only the present release has, as a GitOps tool that prunes does. CRDs and namespaces stay.
func (p *path) Rollback(ctx context.Context, client *kube.Client) error {
	if err := p.InstallEarlier(ctx, client); err != nil {
		return err
	}
	earlier, earlierErr := client.LocateServed(ctx, p.earlier, p.description.Namespace)
	present, presentErr := client.LocateServed(ctx, p.current, p.description.Namespace)
	if err := cmp.Or(earlierErr, presentErr); err != nil {
		return err
	}
	added := slices.DeleteFunc(present, func(ref objects.Ref) bool {
		return ref.Resource == objects.CRDs || ref.Resource == objects.Namespaces || slices.ContainsFunc(earlier, ref.IsSame)
	})
	return client.Delete(ctx, added...)
}

func (p *path) Uninstall(ctx context.Context, client *kube.Client) error {
	refs, err := client.LocateServed(ctx, p.current, p.description.Namespace)
	if err != nil {
		return err
	}
	return client.DeleteAndWait(ctx, p.timeout, refs...)
}

func (p *path) Relocated() (_ install.Path, err error) {
	moved := *p
	// The files are read again, and the report names the commit at which they were first read.
	_, digest, err := moved.patched(p.builder.build, p.spec, p.spec.Namespace)
	if err != nil {
		return nil, err
	}
	if digest != p.description.Digest {
		return nil, errors.New("the kustomization has changed since the run began")
	}
	moved.description.Namespace = install.RelocatedNamespace
	moved.current, _, err = moved.patched(p.builder.build, p.spec, install.RelocatedNamespace)
	return &moved, err
}
