// Package admission sends objects to an operator, and says what became of them. It installs and restarts nothing.
package admission

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/operator/direct"
	"github.com/hookproof/hookproof/internal/operator/faults"
	"github.com/hookproof/hookproof/internal/platform/admit"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Admission is all that is sent to one operator during a run.
type Admission struct {
	*Sender
	Canaries *Canaries
	// Explorer knows the first install. All checks share what it has found.
	Explorer *explore.Explorer
	// Cases are the scenario's for this cluster's version.
	Cases []*cases.Case

	samples       []*cases.Case
	words         *generate.Words
	prerequisites []*unstructured.Unstructured
	expose        direct.Expose
	converter     *direct.Admitter
}

// Settings say what may be sent.
type Settings struct {
	Scenario       *scenario.Scenario
	Cases, Samples []*cases.Case
	Words          *generate.Words
	// Prerequisites are the objects that the cases refer to.
	Prerequisites []*unstructured.Unstructured
	Restraint     *Restraint
	Expose        direct.Expose
	// RunsPods reports whether the operator has pods of its own in a namespace.
	RunsPods func(namespace string) bool
}

// New sends nothing yet.
func New(site *observe.Site, settings Settings) *Admission {
	namespaces := &Namespaces{Site: site, scenario: settings.Scenario, own: map[string]map[string]string{}}
	bypass := &Bypass{Site: site, namespaces: namespaces}
	hasPods := func(object *unstructured.Unstructured) bool { return len(objects.Containers(object)) > 0 }
	stored := &Stored{
		Site: site, namespaces: namespaces, bypass: bypass, restraint: settings.Restraint, podHolds: map[string]faults.Undo{},
		runsPods: func(namespace string) bool {
			return settings.RunsPods(namespace) || slices.ContainsFunc(settings.Prerequisites, hasPods)
		},
	}
	a := &Admission{Cases: settings.Cases, samples: settings.Samples, words: settings.Words, prerequisites: settings.Prerequisites, expose: settings.Expose}
	a.Sender = &Sender{Site: site, Namespaces: namespaces, Stored: stored, Bypass: bypass, Verdicts: map[string]string{}, restraint: settings.Restraint}
	a.Explorer = a.NewExplorer()
	a.Canaries = &Canaries{Sender: a.Sender, cases: a.Cases, explorer: a.Explorer}
	return a
}

// NewExplorer returns one that knows nothing yet, for a release other than the first.
func (a *Admission) NewExplorer() *explore.Explorer {
	return &explore.Explorer{
		Cluster: a.Sender, Targets: a.targets, IsGentle: a.restraint.Holds, IsGuest: !a.restraint.MaySearch(), Line: a.openLine,
		Cases: slices.Concat(a.Cases, a.samples), Settings: a.Namespaces.scenario.Generate, Words: a.words,
	}
}

// targets leaves out the entries that have a URL: a generated object is sent to nothing but the operator's pods.
func (a *Admission) targets(ctx context.Context) ([]explore.Target, error) {
	selector, err := a.Namespaces.newSelector(ctx)
	if err != nil {
		return nil, err
	}
	served, err := servedKinds(ctx, a.Client)
	if err != nil {
		return nil, err
	}
	for _, kind := range served {
		kind.Sampled = slices.ContainsFunc(a.Explorer.Cases, func(c *cases.Case) bool { return c.Object.GroupVersionKind() == kind.GroupVersionKind })
	}
	followed := (&webhooks.Snapshot{Backends: webhooks.Group(selector.entries)}).Followed()
	usual := webhooks.Namespace{Name: a.Namespaces.Usual, Labels: selector.namespaces[a.Namespaces.Usual]}
	targets := explore.Targets(slices.Concat(followed, selector.entries.Policies()), served, usual, func(entry webhooks.Entry) (webhooks.Namespace, bool) {
		return entry.NamespaceFor(admit.DefaultNamespace, a.Namespaces.lookUpIn(selector.namespaces))
	})
	return targets, readSchemas(ctx, a.Client, targets)
}

// Prepare chooses the cases' namespace, and stores the objects that they refer to. Those may be of the
// operator's own kinds, and so pass through its webhooks.
func (a *Admission) Prepare(ctx context.Context) error {
	if err := a.Namespaces.choose(ctx, a.Cases); err != nil {
		return err
	}
	for _, c := range slices.Concat(a.Cases, a.Canaries.List()) {
		if err := a.Namespaces.ensureOwn(ctx, c); err != nil {
			return err
		}
	}
	for _, object := range a.prerequisites {
		if err := a.Stored.putIfMissing(ctx, &cases.Case{Object: object}); err != nil {
			return err
		}
	}
	a.Stored.hasPrerequisites = true
	return nil
}

// EnsurePrepared is Prepare, unless that has been done for this install.
func (a *Admission) EnsurePrepared(ctx context.Context) error {
	if a.Stored.hasPrerequisites {
		return nil
	}
	return a.Prepare(ctx)
}

// Reconcile stores the valid canaries for a while, to wake whoever watches their kinds.
func (a *Admission) Reconcile(ctx context.Context, period time.Duration) error {
	valid := slices.DeleteFunc(a.Canaries.expecting(cases.Accepted), func(c *cases.Case) bool {
		return c.Generated && (a.restraint.CannotStore() != "" || !a.Explorer.IsStorable(c))
	})
	var errs []error
	for _, c := range valid {
		_, err := a.Stored.put(ctx, a.Namespaces.admitter(), c)
		errs = append(errs, err)
	}
	errs = append(errs, await.Pause(ctx, period))
	for _, c := range valid {
		_, err := a.Stored.remove(ctx, c)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
