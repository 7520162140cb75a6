// Package static judges an operator's webhooks from its objects alone. Each finding has the id of the
// check that would fail in a run. Where the objects do not settle a question, it says so and blames nobody.
package static

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Certainty says how much a finding rests on.
type Certainty int

const (
	// Fault is one that the objects prove.
	Fault Certainty = iota
	// Risk is a fault unless the operator's code makes up for it, which only a run can show.
	Risk
	// Unseen is a question that the objects leave open.
	Unseen
)

// Finding is the result of a rule that does not hold.
type Finding struct {
	Certainty Certainty
	// Check is an id, or check/step.
	Check string
	// Object is the one to change, or nil.
	Object *unstructured.Unstructured
	// Err may carry a remedy.
	Err error
}

// Applier is what puts a package's objects on a cluster.
type Applier int

const (
	// Kubectl applies server-side.
	Kubectl Applier = iota
	// Helm has the chart, and so can render it again.
	Helm
	// HelmOutput is one render of a chart that is not at hand.
	HelmOutput
	// OLM installs a bundle.
	OLM
)

// Package is what rules may know besides the objects.
type Package struct {
	*inventory.Inventory
	Applier Applier
	// Kubernetes is the minor version whose API server is to accept the objects, such as 1.34. If it is empty, any may.
	Kubernetes string
	// Scenario is nil unless there is one. With it, what it and the package lack is known to be missing.
	Scenario *scenario.Scenario
	// NamespaceIsMadeUp is set if nobody has said where the package is to be installed.
	NamespaceIsMadeUp bool
	// RenderAgain renders a chart a second time. It is nil for any other package.
	RenderAgain func() ([]*unstructured.Unstructured, error)
	// Chart is for the applier Helm.
	Chart Chart
	Now   time.Time
}

// Chart is what is known of how Helm will apply a chart again.
type Chart struct {
	// IsClientSide is set under Helm 3.
	IsClientSide bool
	// TemplateOf may be nil.
	TemplateOf func(*unstructured.Unstructured) Template
}

// Template describes the file that an object comes from.
type Template struct {
	// InCRDFolder is set if only an install applies it, and MayChange if it can render otherwise at an upgrade.
	InCRDFolder, MayChange bool
}

// judge gathers the findings on one package.
type judge struct {
	Package
	pairs    map[*inventory.Backend]pair
	findings []Finding
	said     map[string]bool
}

func newJudge(p Package) *judge {
	j := &judge{Package: p, pairs: map[*inventory.Backend]pair{}, said: map[string]bool{}}
	j.presumeBackends()
	for _, backend := range j.Backends {
		j.pairs[backend] = j.findPair(backend)
	}
	return j
}

// Judge applies every rule to a package.
func Judge(p Package) []Finding {
	j := newJudge(p)
	if p.Scenario != nil && !p.Scenario.Webhooks {
		j.turnedOff()
		return j.findings
	}
	j.accepted()
	j.acceptedByOLM()
	j.registered()
	j.routes()
	j.servedResources()
	j.uncalled()
	j.certificates()
	j.bundles()
	j.filledFields()
	j.renders()
	j.startOrder()
	j.conversions()
	j.risks()
	return j.findings
}

// Risks applies those that hold for a running install too, and that need no Secret.
func Risks(running *inventory.Inventory, now time.Time) []Finding {
	j := newJudge(Package{Inventory: running, Now: now})
	j.risks()
	return j.findings
}

func (j *judge) risks() {
	j.mounts()
	j.coldStart()
	j.controlPlane()
	j.bypasses()
	j.failsOpen()
	j.readiness()
	j.rollouts()
	j.budgets()
	j.network()
	j.selectors()
}

// add leaves out a finding with no error, and one that was made before.
func (j *judge) add(certainty Certainty, check string, object *unstructured.Unstructured, err error) {
	if err == nil {
		return
	}
	object = j.Written(object)
	if key := fmt.Sprintf("%s %p %v", check, object, err); !j.said[key] {
		j.said[key] = true
		j.findings = append(j.findings, Finding{certainty, check, object, err})
	}
}

func (j *judge) fault(check string, object *unstructured.Unstructured, err error, advice string) {
	j.add(Fault, check, object, remedy.With(err, advice))
}

func (j *judge) risk(check string, object *unstructured.Unstructured, err error, advice string) {
	j.add(Risk, check, object, remedy.With(err, advice))
}

func (j *judge) unseen(check string, object *unstructured.Unstructured, format string, args ...any) {
	j.add(Unseen, check, object, fmt.Errorf(format, args...))
}

// some names the first of several things, and counts the rest.
func some[T any](list []T) string {
	if len(list) == 1 {
		return fmt.Sprint(list[0])
	}
	return fmt.Sprintf("%v and %d more", list[0], len(list)-1)
}
