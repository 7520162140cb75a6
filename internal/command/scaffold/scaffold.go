// Package scaffold writes a first scenario for a chart, a kustomization, a bundle or plain manifests.
package scaffold

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hookproof/hookproof/internal/command/scaffold/project"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/model/yamlfile"
	"github.com/hookproof/hookproof/internal/operator/owners"
	"github.com/hookproof/hookproof/internal/platform/addons"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// draft is what has been worked out. Its paths are absolute until they are printed.
type draft struct {
	Name    string
	Install scenario.Install
	// Kubernetes is the version that the scenario is for, if one was asked for or the chart rules the default out.
	Kubernetes string
	// Switches are a chart's values that look as if they turn a webhook on, where its defaults have none.
	Switches []string
	// Required are the chart's values that have only a stand-in.
	Required []string
	// Withheld are the chart's values that were given, and have a stand-in because they look like credentials.
	Withheld []string
	// WithholdsLogin is set if the chart's address had a credential.
	WithholdsLogin bool
	SeesWebhook    bool
	// OnlyPolicies is set where admission policies stand in the place of a webhook.
	OnlyPolicies bool
	// RegistersOwn is set where the package has no entry, and the operator looks as if it makes them.
	RegistersOwn  bool
	Owner         owner
	Values        *scenario.CertificateValues
	Waivers       []scenario.Waiver
	Addons        []string
	Prerequisites []string
	Foreign       []string // kinds that neither the package, nor Kubernetes, nor an add-on defines
	Images        []*image
	// LeftOut counts the samples that are not among Cases, by reason.
	Cases, LeftOut []string
	CaseNamespace  string
	// PodsFrom are files with workloads, whose pods are cases.
	PodsFrom []string
	// SeesPods is set if a webhook is, or may well be, called for pods.
	SeesPods   bool
	PassedOver []passedOver
	Earlier    earlier
	OtherModes []otherMode
	// StandIns are the kinds, and Namespaces the namespaces, that a run supplies.
	StandIns, Namespaces []string
	// Findings are what lint and the preflight say of this scenario.
	Findings []string
	// Start is how long the pods' probes allow for it, if that is more than the harness would.
	Start time.Duration
}

// Write prints a scenario for a package. Its paths are relative to the working folder.
func Write(ctx context.Context, out io.Writer, request Request) error {
	return withoutValues(write(ctx, out, request), request.Set)
}

// subject is what a draft is about.
type subject struct {
	sources
	repository *project.Project
	// given are the objects of the manifests that were named beside the package.
	given manifests
}

func write(ctx context.Context, out io.Writer, request Request) (err error) {
	var s subject
	if s.sources, err = sourcesOf(request); err != nil {
		return err
	}
	r, err := render(ctx, request.Kubernetes, s.spec, nil)
	if err != nil {
		return err
	}
	if s.given, err = yamlfile.Objects(s.beside); err != nil {
		return err
	}
	if s.repository, err = project.Around(ctx, s.location); err != nil {
		return err
	}
	start := draft{PassedOver: s.passedOver, Kubernetes: request.Kubernetes}
	if seen := r.path.Describe().Kubernetes; seen != "" && seen != images.DefaultKubernetes() {
		start.Kubernetes = seen
	}
	r = start.findWebhook(ctx, r, s.repository)
	o := s.outline(ctx, start, r)
	if len(start.Switches) > 0 && start.SeesWebhook {
		o = s.withMoreSwitches(ctx, start, o)
	}
	d, r := o.draft, o.rendering
	d.Images = imagesOf(r.shipped)
	findSources(d.Images, s.repository)
	r.remarkOnPulled(ctx, d.Images)
	entries := r.entries()
	k := kindsOf(o.installed, entries)
	d.SeesPods = k.isSeen(podKind) || d.RegistersOwn && len(k.custom) == 0
	d.Cases, d.PodsFrom, d.LeftOut = findSamples(ctx, s, k)
	if own := r.path.Describe().Namespace; belongBesideOperator(d.Cases, own, entries) {
		d.CaseNamespace = own
	}
	d.findEarlier(ctx, s)
	d.OtherModes = r.otherModes(ctx, d.Owner)
	d.try(ctx, s.repository)
	d.leaveOutCredentials(s.repository)
	if ctx.Err() != nil {
		return context.Cause(ctx) // each search has ended early, so the draft is incomplete
	}
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	return d.print(out, here)
}

// outline is a draft that says how to install, and nothing yet of images or cases.
type outline struct {
	draft     *draft
	rendering rendering
	// installed are the package's objects and its prerequisites.
	installed manifests
}

func (s subject) outline(ctx context.Context, d draft, r rendering) outline {
	entries := r.entries()
	lacking := slices.Concat(s.given, r.shipped).groupsLacking(entries)
	paths, crds := findCRDs(ctx, s.repository, s.location, d.Kubernetes, lacking)
	if len(crds) == 0 {
		r = r.withCRDs(ctx, lacking)
	}
	installed := slices.Concat(crds, s.given, r.shipped)
	d.Prerequisites = slices.Concat(paths, s.beside)
	d.Name, d.Install, d.Required = nameOf(r.shipped, s.name, s.repository), r.spec, slices.Clone(r.required)
	if chart := r.spec.Helm; chart != nil {
		d.Install = withValues(r.spec, slices.Clone(chart.Set)) // findOwner edits them
	}
	d.Foreign, d.Start = installed.foreignKinds(), r.shipped.startAllowance()
	d.findOwner(ctx, r)
	return outline{draft: &d, rendering: r, installed: installed}
}

var makesConfiguration = regexp.MustCompile(`(Validating|Mutating)Webhook\{`)

// findWebhook keeps a chart's defaults, unless they have no webhook and a value is seen to bring one.
func (d *draft) findWebhook(ctx context.Context, r rendering, repository *project.Project) rendering {
	if r.spec.Helm != nil && !r.shipped.hasWebhook() {
		d.Switches = r.switches(aboutWebhooks)
		r = r.withWebhook(ctx)
	}
	d.SeesWebhook = r.shipped.hasWebhook()
	if !d.SeesWebhook && len(d.Switches) == 0 {
		// It may make its Service too, and then only its source shows it.
		d.SeesWebhook = r.shipped.mayWriteConfigurations() && repository.Mentions(makesConfiguration)
	}
	d.RegistersOwn = d.SeesWebhook && !r.shipped.shipsWebhook()
	d.OnlyPolicies = !d.SeesWebhook && len(r.shipped.policies()) > 0
	return r
}

func (d *draft) findOwner(ctx context.Context, r rendering) {
	d.Owner = r.shipped.owner()
	if d.Owner.Name == webhooks.OwnerUser || d.Owner.Name == webhooks.OwnerOperator && !r.shipped.mayWriteConfigurations() {
		d.Values = r.certificateValues(ctx)
	}
	if values := d.Values; values != nil {
		if values.Cert != "" {
			d.Owner = owner{Name: webhooks.OwnerUser, Because: "the chart wants a pair and its CA as values, so hookproof will make them"}
		}
		isTaken := func(name string) bool { return slices.Contains([]string{values.CA, values.Cert, values.Key}, name) }
		if d.Owner.Name != webhooks.OwnerUser {
			d.Values = nil
		} else {
			d.Required = slices.DeleteFunc(d.Required, isTaken)
			d.Install.Helm.Set = slices.DeleteFunc(d.Install.Helm.Set, func(item string) bool { return isTaken(strings.TrimSuffix(item, "="+standIn)) })
		}
	}
	d.Waivers = owners.ShortfallsOf(d.Owner.Name)
	if d.Owner.Name != addons.CertManager.Name && addons.CertManager.ServesAny(r.shipped) {
		d.Addons = []string{addons.CertManager.Name}
	}
}

var notForLabels = regexp.MustCompile(`[^a-z0-9]+`)

func nameOf(shipped manifests, source string, repository *project.Project) string {
	name := filepath.Base(source)
	if workloads := shipped.workloads(); len(workloads) > 1 && repository.Home != "" {
		name = repository.NameOf(repository.Home)
	} else if len(workloads) > 0 {
		name, _, _ = strings.Cut(strings.TrimSuffix(workloads[0].GetName(), "-controller-manager"), ".")
	}
	name = notForLabels.ReplaceAllString(strings.ToLower(name), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), validation.DNS1123LabelMaxLength)], "-"), "operator")
}
