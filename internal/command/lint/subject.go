package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/command/preflight"
	"github.com/hookproof/hookproof/internal/command/vary"
	"github.com/hookproof/hookproof/internal/judge/static"
	"github.com/hookproof/hookproof/internal/model/yamlfile"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/operator/install/all"
	"github.com/hookproof/hookproof/internal/operator/release"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/scenario"
)

const standardInput = "standard input"

// Subject is one package that has been read.
type Subject struct {
	// Name is as the user gave it.
	Name string
	// scenario is made up unless hasScenario is set.
	scenario    *scenario.Scenario
	hasScenario bool
	applier     static.Applier
	// kubernetes is the minor version that is to accept the objects.
	kubernetes string
	// path is nil for manifests that were read directly. They are in objects and places.
	path    install.Path
	objects []*unstructured.Unstructured
	places  map[*unstructured.Unstructured]install.Origin
	// origins are those of the path, once a finding has needed them.
	origins install.Origins
	beside  []*unstructured.Unstructured
	// survey is nil unless the chart's values were varied. isVariant is set on the subject of one of its trials.
	survey    *vary.Survey
	isVariant bool
}

// Options are what a call adds to its packages.
type Options struct {
	// Set are values for each chart, as for `helm --set`.
	Set []string
	// ValuesFiles are as for `helm --values`. They come after a scenario's own files, and its other values win over them.
	ValuesFiles []string
	// Namespace takes the place of the package's or the scenario's.
	Namespace string
	Strict    bool
	// Kubernetes is the minor version that a chart sees. The default is hookproof's.
	Kubernetes string
	// Preflight is for a scenario.
	Preflight preflight.Options
}

// IsChart reports whether Options.Set applies to it.
func (s *Subject) IsChart() bool { return s.applier == static.Helm }

// IsPackage reports whether an argument names something that is there, and is no scenario.
func IsPackage(argument string) bool {
	info, err := os.Stat(argument)
	if err != nil || !info.Mode().IsRegular() {
		return err == nil || strings.Contains(argument, "://")
	}
	documents, err := yamlfile.Read(argument)
	if err != nil {
		// A repeated key is a mistake only in a scenario. Whichever reader comes next names the mistake.
		stop := func(yamlfile.Manifest) error { return errors.New("it holds a manifest") }
		return yamlfile.EachManifest(argument, stop) != nil
	}
	return len(documents) != 1 || !strings.HasPrefix(documents[0].At("apiVersion").Node.Value, "hookproof/")
}

// OfScenario reads a scenario's package, and leaves the scenario as it is.
func OfScenario(ctx context.Context, given *scenario.Scenario, options Options) (*Subject, error) {
	if given.Install.Existing != nil {
		return nil, fmt.Errorf("%s: an existing operator has no package; `hookproof inspect` reads a cluster", given.Position("install"))
	}
	s := &Subject{Name: given.File(), hasScenario: true}
	s.adopt(*given, options)
	definition, err := release.Define(ctx, s.scenario, options.Kubernetes)
	if err != nil {
		return nil, err
	}
	if err := definition.LoadPackage(ctx, false); err != nil {
		return nil, err
	}
	if _, err := preflight.Hold(ctx, &definition, options.Preflight); err != nil {
		return nil, err
	}
	s.scenario = definition.Scenario
	s.path, s.beside = definition.Path, definition.Prerequisites
	return s, nil
}

// OfPath reads a chart, a kustomization, a bundle, or a file or folder of manifests.
func OfPath(ctx context.Context, path string, options Options) (*Subject, error) {
	spec, _, err := all.Recognise(path)
	if err != nil {
		return nil, err
	}
	s := &Subject{Name: path}
	s.adopt(madeUp(spec), options)
	if spec.Manifests == nil {
		s.path, err = all.New(ctx, s.scenario, install.Setting{Edits: &install.Edits{}, Kubernetes: options.Kubernetes})
		return s, err
	}
	if err := yamlfile.EachManifest(path, s.add); err != nil {
		return nil, err
	}
	return s, s.mustHaveObjects()
}

// OfStream reads manifests, such as the output of `helm template` or `kustomize build`.
func OfStream(stream io.Reader, options Options) (*Subject, error) {
	s := &Subject{Name: standardInput}
	s.adopt(madeUp(scenario.Install{}), options)
	if err := yamlfile.EachManifestOf(s.Name, stream, s.add); err != nil {
		return nil, err
	}
	return s, s.mustHaveObjects()
}

func madeUp(spec scenario.Install) scenario.Scenario {
	return scenario.Scenario{Revision: scenario.NewestRevision, Webhooks: true, Release: scenario.Release{Install: spec}}
}

func (s *Subject) adopt(own scenario.Scenario, options Options) {
	s.kubernetes = cmp.Or(options.Kubernetes, images.DefaultKubernetes())
	own.Strict = own.Strict || options.Strict
	own.Install.Namespace = cmp.Or(options.Namespace, own.Install.Namespace)
	if chart := own.Install.Helm; chart != nil {
		own.Install.Helm, s.applier = new(*chart), static.Helm
		own.Install.Helm.Set = slices.Concat(chart.Set, options.Set)
		own.Install.Helm.ValuesFiles = slices.Concat(chart.ValuesFiles, options.ValuesFiles)
	} else if own.Install.OLM != nil {
		s.applier = static.OLM
	}
	s.scenario = &own
}

func (s *Subject) add(manifest yamlfile.Manifest) error {
	object, err := manifest.Sample()
	if err != nil {
		return err
	}
	origin := install.Origin{File: manifest.File, Line: manifest.Node.Line}
	if template := templateOf(manifest); template != "" {
		s.applier = static.HelmOutput
		if manifest.File == standardInput {
			origin = install.Origin{File: template}
		}
	}
	if s.places == nil {
		s.places = map[*unstructured.Unstructured]install.Origin{}
	}
	s.objects = append(s.objects, object)
	s.places[object] = origin
	return nil
}

// templateOf returns the file that Helm names in a comment before a manifest, or nothing.
func templateOf(manifest yamlfile.Manifest) string {
	_, rest, _ := strings.Cut(manifest.Comment, "# Source: ")
	file, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(file)
}

func (s *Subject) mustHaveObjects() error {
	if len(s.objects) == 0 {
		return errors.New(s.Name + " holds no manifest")
	}
	return nil
}

// namespaceOf is where objects that name none are meant to go.
func (s *Subject) namespaceOf(path install.Path, shipped []*unstructured.Unstructured) string {
	if s.hasScenario || s.applier == static.Helm || s.applier == static.OLM {
		return path.Describe().Namespace
	}
	// Whoever applies such manifests names the namespace that they refer to.
	return cmp.Or(s.scenario.Install.Namespace, install.MeantNamespace(shipped), metav1.NamespaceDefault)
}
