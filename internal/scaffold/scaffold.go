// Package scaffold writes a first scenario for a chart, a kustomization, a bundle or plain manifests.
package scaffold

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/hookproof/hookproof/internal/addons"
	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/install/all"
	"github.com/hookproof/hookproof/internal/install/helm"
	"github.com/hookproof/hookproof/pkg/scenario"
)

//go:embed scenario.yaml.tmpl
var scenarioTemplate string

// draft is what has been worked out. Its paths are absolute until they are printed.
type draft struct {
	Name    string
	Install scenario.Install
	// Switches are a chart's values that look as if they turn a webhook on, where none was seen.
	Switches    []string
	SeesWebhook bool
	Owner       owner
	Addons      []string
	Foreign     []string // kinds that neither the package, nor Kubernetes, nor an add-on defines
	Images      []image
	Cases       []string
	// Start is how long the pods' probes allow for it, if that is more than the harness would.
	Start time.Duration
}

// Write prints a scenario for the package at source. Its paths are relative to the working folder.
func Write(ctx context.Context, out io.Writer, source string, set []string) error {
	spec, location, err := recognise(source)
	if err != nil {
		return err
	}
	if spec.Helm != nil {
		spec.Helm.Set = set
	} else if len(set) > 0 {
		return errors.New("--set is for a chart")
	}
	d := &draft{Install: spec}
	shipped, err := d.render(ctx)
	if err != nil {
		return err
	}
	root := projectRoot(location)
	d.Name, d.SeesWebhook = nameOf(shipped, source), shipped.hasWebhook()
	d.Owner, d.Foreign, d.Start = shipped.owner(), shipped.foreignKinds(), shipped.startAllowance()
	if d.Owner.Name != addons.CertManager.Name && addons.CertManager.ServesAny(shipped) {
		d.Addons = []string{addons.CertManager.Name}
	}
	d.Images, d.Cases = findImages(shipped, root), findCases(shipped, spec, root)
	return d.print(out)
}

// recognise also returns the place on this host from which to look for the project.
func recognise(source string) (spec scenario.Install, location string, err error) {
	if strings.Contains(source, "://") {
		return scenario.Install{Helm: &scenario.Helm{Chart: source}}, "", nil
	}
	if location, err = filepath.Abs(source); err != nil {
		return spec, "", err
	}
	info, err := os.Stat(location)
	if err != nil {
		return spec, "", err
	}
	if !info.IsDir() && (info.Name() == "Chart.yaml" || slices.Contains(konfig.RecognizedKustomizationFileNames(), info.Name())) {
		return recognise(filepath.Dir(location))
	}
	has := func(name string) bool { return exists(filepath.Join(location, name)) }
	switch extension := strings.ToLower(filepath.Ext(location)); {
	case has("Chart.yaml"), !info.IsDir() && (extension == ".tgz" || extension == ".gz"):
		spec.Helm = &scenario.Helm{Chart: location}
	case has("manifests") && has("metadata"):
		spec.OLM = &scenario.OLM{Bundle: location}
	case slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), has):
		spec.Kustomize = &scenario.Kustomize{Path: location}
	case info.IsDir() && len(packagesIn(source)) > 0:
		return spec, "", fmt.Errorf("%s is no chart, kustomization or bundle itself; name one of %s", source, strings.Join(packagesIn(source), ", "))
	default:
		spec.Manifests = []string{location}
	}
	return spec, location, nil
}

// packagesIn lists the usual places of a project's packages that are there.
func packagesIn(dir string) (found []string) {
	for _, pattern := range []string{"default/kustomization.yaml", "config/default/kustomization.yaml", "*/Chart.yaml", "*/*/Chart.yaml", "*/*/*/Chart.yaml", "*/manifests/*.clusterserviceversion.yaml"} {
		matches, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are sound
		for _, match := range matches {
			found = append(found, filepath.Join(dir, strings.TrimSuffix(filepath.Dir(match), "/manifests")))
		}
	}
	return found
}

// render turns a chart's webhooks on, if it has none by default and a value is seen to bring one.
func (d *draft) render(ctx context.Context) (manifests, error) {
	shipped, path, err := renderWith(ctx, d.Install)
	if err != nil || d.Install.Helm == nil || shipped.hasWebhook() && shipped.owner().Name != "user" {
		return shipped, err
	}
	switches := helm.Switches(path)
	var tries [][]string
	for i, first := range switches[:min(len(switches), maxSwitches)] {
		tries = slices.Insert(tries, i, []string{first + "=true"})
		for _, second := range switches[:i] {
			tries = append(tries, []string{second + "=true", first + "=true"})
		}
	}
	given := d.Install.Helm.Set
	for _, try := range tries {
		chart := *d.Install.Helm
		chart.Set = slices.Concat(try, given)
		switched, _, err := renderWith(ctx, scenario.Install{Helm: &chart})
		if err != nil || !switched.hasWebhook() {
			continue
		}
		// One that leaves the certificate to the user is taken only if no other is found.
		if complete := switched.owner().Name != "user"; complete || !shipped.hasWebhook() {
			if shipped, d.Install.Helm = switched, &chart; complete {
				break
			}
		}
	}
	if len(d.Install.Helm.Set) > len(given) || !shipped.hasWebhook() {
		d.Switches = switches
	}
	return shipped, nil
}

// maxSwitches bounds the renderings, since each pair is tried.
const maxSwitches = 10

func renderWith(ctx context.Context, spec scenario.Install) (manifests, install.Path, error) {
	path, err := all.New(ctx, &scenario.Scenario{Release: scenario.Release{Install: spec}}, install.Setting{Edits: &install.Edits{}})
	if err != nil {
		return nil, nil, err
	}
	shipped, err := path.Objects()
	if err != nil {
		return nil, nil, fmt.Errorf("%w\nif the chart needs a value, give it with --set", err)
	}
	return shipped, path, nil
}

var notForLabels = regexp.MustCompile(`[^a-z0-9]+`)

func nameOf(shipped manifests, source string) string {
	name := filepath.Base(source)
	if workloads := shipped.workloads(); len(workloads) > 0 {
		name, _, _ = strings.Cut(strings.TrimSuffix(workloads[0].GetName(), "-controller-manager"), ".")
	}
	name = notForLabels.ReplaceAllString(strings.ToLower(name), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), validation.DNS1123LabelMaxLength)], "-"), "operator")
}

var plainScalar = regexp.MustCompile(`^(\.{0,2}/|[A-Za-z][\w.-]*[-./=])[\w./:@=-]*\w$|^\.$|^[a-z]{6,}$`)

func (d *draft) print(out io.Writer) error {
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	// Names from the package stay text, in a value and in a comment.
	text := func(value string) string {
		if plainScalar.MatchString(value) && value != "." {
			return value
		}
		return strconv.Quote(value)
	}
	page, err := template.New("").Funcs(template.FuncMap{
		"text":     text,
		"revision": func() int { return scenario.NewestRevision },
		"list": func(values []string) (joined string) {
			for _, value := range values {
				joined += ", " + text(value)
			}
			return strings.TrimPrefix(joined, ", ")
		},
		"path": func(path string) string {
			if relative, err := filepath.Rel(here, path); err == nil && filepath.IsAbs(path) {
				if path = relative; filepath.IsLocal(relative) && relative != "." {
					path = "./" + relative
				}
			}
			return text(path)
		},
	}).Parse(scenarioTemplate)
	if err != nil {
		return err
	}
	return page.Execute(out, d)
}
