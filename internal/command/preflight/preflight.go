// Package preflight holds a scenario against its own render, before a cluster starts. It supplies what it can,
// and refuses a scenario that lacks anything else, so that a failure in the run is the operator's own.
package preflight

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/operator/release"
	"github.com/hookproof/hookproof/internal/platform/addons"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Options say what else may have prepared the cluster. The zero value is for a fresh one.
type Options struct {
	// IsGuest is set on somebody else's cluster, which may serve any kind and have any namespace.
	IsGuest bool
	// HasOwnSetUp is set if a suite's own code runs before the install, and so may make anything.
	HasOwnSetUp bool
}

// Supplies are what the harness adds to a scenario.
type Supplies struct {
	// Namespaces are named by some object, and shipped by none. The install's own is not among them.
	Namespaces []string
	// Addons are needed by an annotation.
	Addons []addons.Addon
	// StandIns are plain CRDs for other projects' kinds.
	StandIns []*unstructured.Unstructured
	// Values name where the chart takes the harness's CA. They are nil if the scenario says so itself, or needs none.
	Values *scenario.CertificateValues
}

// Lack is something that only the scenario's author can supply.
type Lack struct {
	// Position is the file and line of the field to change.
	Position string
	// Problem says what is missing, and ends by leading up to Paste, which are lines for the scenario.
	Problem, Paste string
}

// Lacks is the error of a scenario that cannot run as it is.
type Lacks []Lack

const maxLacksShown = 10

func (all Lacks) Error() string {
	var lines []string
	for _, lack := range all[:min(len(all), maxLacksShown)] {
		paste := "    " + strings.ReplaceAll(lack.Paste, "\n", "\n    ")
		lines = append(lines, fmt.Sprintf("%s: %s\n%s", lack.Position, lack.Problem, paste))
	}
	if rest := len(all) - maxLacksShown; rest > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", rest))
	}
	return strings.Join(lines, "\n")
}

// Check reads a scenario's package, without its earlier release, and tries it as Hold does for a fresh cluster.
// It leaves the scenario as it is.
func Check(ctx context.Context, s *scenario.Scenario, kubernetes string) (Supplies, error) {
	definition, err := release.Define(ctx, s, kubernetes)
	if err != nil {
		return Supplies{}, err
	}
	if err := definition.LoadPackage(ctx, false); err != nil {
		return Supplies{}, err
	}
	return Hold(ctx, &definition, Options{})
}

// Hold adds the supplies to a definition whose package is loaded and not yet rendered. Where more is needed, the error
// is Lacks. A package that is broken in itself passes, since that is for the checks to report.
func Hold(ctx context.Context, definition *release.Definition, options Options) (Supplies, error) {
	if definition.Existing() {
		return Supplies{}, nil
	}
	f := &flight{Definition: definition, options: options}
	if err := f.settleValues(ctx); err != nil {
		return Supplies{}, err
	}
	if len(f.lacks) == 0 {
		if err := f.holdObjects(ctx); err != nil {
			return Supplies{}, err
		}
	}
	if ctx.Err() != nil {
		return Supplies{}, context.Cause(ctx) // each search has ended early
	}
	if len(f.lacks) > 0 {
		return f.supplies, f.lacks
	}
	definition.NamedNamespaces, definition.StandIns = f.supplies.Namespaces, f.supplies.StandIns
	return f.supplies, nil
}

// flight is one preflight under way.
type flight struct {
	*release.Definition
	options  Options
	supplies Supplies
	lacks    Lacks
}

func (f *flight) holdObjects(ctx context.Context) error {
	shipped, err := f.Path.Objects()
	if errors.As(err, &install.Mistake{}) {
		return fmt.Errorf("%s: %w", f.Scenario.Position("install", "patches"), err)
	}
	if err != nil {
		f.findRefusal(err)
		return nil
	}
	f.findPlaceholders(shipped)
	if len(f.lacks) > 0 {
		return nil
	}
	both := f.withEarlier(ctx, shipped)
	f.supplyNamespaces(both)
	// An object that cannot be read fails the install.
	if inv, err := f.read(shipped); err == nil {
		f.supplyStandIns(inv, both)
		f.supplyAddons(inv, both)
		f.findWebhookOff(ctx, inv)
		f.findUnmade(ctx, inv)
	}
	return nil
}

// withEarlier adds the earlier release's objects, if there is one and it renders.
func (f *flight) withEarlier(ctx context.Context, shipped []*unstructured.Unstructured) []*unstructured.Unstructured {
	if f.isBundle() {
		return shipped // the earlier one may be an image to pull
	}
	both, err := f.RenderBoth(ctx)
	if err != nil {
		return shipped
	}
	return both
}

// read leaves out the hooks of other events than an install.
func (f *flight) read(shipped []*unstructured.Unstructured) (*inventory.Inventory, error) {
	source := inventory.Source{
		Objects: slices.DeleteFunc(slices.Clone(shipped), install.PlaysNoPart), Beside: f.Prerequisites, Namespace: f.Path.Describe().Namespace,
	}
	if f.isBundle() {
		source.InstallMode = f.Scenario.Install.OLM.InstallMode
	}
	return inventory.Read(source)
}

func (f *flight) isBundle() bool { return f.Scenario.Install.OLM != nil }

func (f *flight) isChart() bool { return f.Scenario.Install.Helm != nil }

// lack notes one, once, at a field of the scenario.
func (f *flight) lack(problem, paste string, field ...string) {
	f.lacks = lists.With(f.lacks, Lack{Position: f.Scenario.Position(field...), Problem: problem, Paste: paste})
}
