package lint

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/static"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/operator/install/helm"
	"github.com/hookproof/hookproof/pkg/assert"
)

// judged is one render of a subject, with what the rules make of it.
type judged struct {
	objects  []*unstructured.Unstructured
	entries  webhooks.Entries
	policies webhooks.Entries
	findings []static.Finding
	repeats  []inventory.Repeat
	// inventory is nil if an object is malformed.
	inventory *inventory.Inventory
}

// judge renders the package, and beside that a copy under another name and namespace.
func (s *Subject) judge(now time.Time) (judged, error) {
	if s.path == nil {
		return s.judgeObjects(nil, s.objects, now), nil
	}
	moved := make(chan judged, 1)
	var elsewhere install.Path
	if s.scenario.Webhooks && s.applier != static.OLM && s.path.Describe().Lacks[install.Relocates] == "" {
		elsewhere, _ = s.path.Relocated() // one that cannot be moved is for a run to judge
	}
	go func() {
		defer close(moved)
		if elsewhere == nil {
			return
		}
		if result, err := s.judgePath(elsewhere, now); err == nil {
			moved <- result
		}
	}()
	here, err := s.judgePath(s.path, now)
	if there, isJudged := <-moved; isJudged {
		here.findings = append(here.findings, brokenByMove(here, there)...)
	}
	return here, err
}

func (s *Subject) judgePath(path install.Path, now time.Time) (judged, error) {
	shipped, err := path.Objects()
	if err == nil {
		return s.judgeObjects(path, shipped, now), nil
	}
	if name := helm.Required(path, err); name != "" {
		err = fmt.Errorf("%w\ngive the value with --set %s=…", err, name)
	}
	return judged{}, fmt.Errorf("%s: %w", s.Name, err)
}

func (s *Subject) judgeObjects(path install.Path, shipped []*unstructured.Unstructured, now time.Time) judged {
	spec := s.scenario.Install
	source := inventory.Source{
		Objects: slices.DeleteFunc(slices.Clone(shipped), install.PlaysNoPart), Beside: s.beside,
		Namespace: s.namespaceOf(path, shipped), NamespaceLabels: spec.NamespaceLabels,
	}
	isMoved := path != s.path
	if isMoved {
		source.Namespace = path.Describe().Namespace
	}
	if spec.OLM != nil {
		source.InstallMode = spec.OLM.InstallMode
	}
	inv, err := inventory.Read(source)
	if err != nil {
		var malformed inventory.Malformed
		errors.As(err, &malformed)
		refused := remedy.With(assert.Wanted("an object that the API server can read", "%v", malformed.Err), "Give the field a value of its type.")
		return judged{objects: shipped, findings: []static.Finding{{Check: "installs", Object: malformed.Object, Err: refused}}}
	}
	p := static.Package{Inventory: inv, Applier: s.applier, Kubernetes: s.kubernetes, Now: now}
	p.NamespaceIsMadeUp = !s.hasScenario && spec.Namespace == "" && s.applier == static.Helm
	p.Scenario = s.rulesScenario()
	if chart, is := path.(install.Chart); is && !isMoved {
		p.RenderAgain, p.Chart = chart.RenderAgain, chartFacts(path)
	}
	if s.IsChart() {
		p.Kubernetes = path.Describe().Kubernetes // its kubeVersion may rule out the default
	}
	return judged{objects: shipped, entries: inv.Entries, policies: inv.AdmissionPolicies.InUse().Distinct(), repeats: inv.Repeats, findings: static.Judge(p), inventory: inv}
}

// wiring are the checks whose failure keeps a relocated install from working.
var wiring = []string{"installs", "webhooks-registered", "secret-valid", "secret-mounted", "cabundle-matches", "served-chain-trusted"}

// brokenByMove is the check relocatable, for a package that is sound where it is.
func brokenByMove(here, there judged) []static.Finding {
	breaksWiring := func(finding static.Finding) bool {
		return finding.Certainty == static.Fault && slices.Contains(wiring, finding.Check)
	}
	if slices.ContainsFunc(here.findings, breaksWiring) {
		return nil
	}
	broken := lists.First(there.findings, breaksWiring)
	err := cmp.Or(broken.Err, webhooks.Baseline{Installed: here.entries}.KeepsInstalled(&webhooks.Snapshot{Entries: there.entries}))
	if err == nil {
		return nil
	}
	err = remedy.With(fmt.Errorf("in the namespace %s: %w", install.RelocatedNamespace, err), "")
	return []static.Finding{{Check: "relocatable", Object: broken.Object, Err: err}}
}
