package direct

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/admit"
)

const inFlight = 8

// Settings say what an Admitter stands in for.
type Settings struct {
	// Server is the way through the API server, with the cases' usual namespace.
	Server admit.Admitter
	// Entries reads the operator's, as they are now.
	Entries func(context.Context) (webhooks.Entries, error)
	// Expose, if set, offers a quicker way to a pod than a port-forward.
	Expose Expose
	// BuiltIn has an example for each built-in kind that is to be sent.
	BuiltIn map[schema.GroupVersionKind]Defaulted
	// IsStored, if set, reports whether a base is on the cluster. Any other is created by the line, as a dry run.
	IsStored func(*cases.Case) bool
}

// Admitter makes dry runs of creations, updates and deletions as the API server would, with the operator's entries alone.
// It is safe for several goroutines.
type Admitter struct {
	Settings
	routes *routes
	// isStale is set by a call that failed: a pod may have been replaced, and a bundle with it.
	isStale atomic.Bool

	mutex sync.Mutex
	view  *view
}

// view is what has been read of the cluster. Only its maps change, under the admitter's mutex.
type view struct {
	user                 user.Info
	mutators, validators []*hook
	converters           webhooks.Entries

	resources  map[schema.GroupVersionKind]objects.Ref
	kinds      map[schema.GroupResource]*kind
	namespaces map[string]map[string]string
}

// NewAdmitter reads nothing yet.
func NewAdmitter(settings Settings) *Admitter {
	return &Admitter{Settings: settings, routes: newRoutes(settings.Server.Kube, settings.Expose)}
}

func noLine(err error) error { return fmt.Errorf("%w: %w", ErrNoLine, err) }

// Admit sends the requests side by side. If it cannot serve one of them, its error wraps ErrNoLine.
func (a *Admitter) Admit(ctx context.Context, requests ...cases.Request) ([]cases.Answer, error) {
	if index := slices.IndexFunc(requests, func(request cases.Request) bool { return !request.IsPlainDryRun() }); index >= 0 {
		return nil, fmt.Errorf("%w: only the API server can serve this request for %s", ErrNoLine, requests[index].Case)
	}
	runs, err := a.plan(ctx, requests)
	if err != nil {
		return nil, err
	}
	answers := make([]cases.Answer, len(requests))
	var next atomic.Int64
	var workers errgroup.Group
	for range min(inFlight, len(runs)) {
		workers.Go(func() (err error) {
			for i := int(next.Add(1)) - 1; i < len(runs) && err == nil; i = int(next.Add(1)) - 1 {
				answers[i].Outcome, err = runs[i].outcome(ctx)
			}
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	return answers, nil
}

// plan does all the reading that the requests need.
func (a *Admitter) plan(ctx context.Context, requests []cases.Request) ([]*dryRun, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if err := a.refresh(ctx); err != nil {
		return nil, noLine(err)
	}
	runs := make([]*dryRun, len(requests))
	bases := map[*cases.Case]func() (cases.Outcome, error){}
	for i, request := range requests {
		run, err := a.newDryRun(ctx, request.Case)
		if err != nil {
			return nil, noLine(err)
		}
		base := request.Case.Base
		if base != nil && bases[base] == nil {
			bases[base] = a.baseOf(ctx, *run)
		}
		run.base, run.unmasks = bases[base], request.Unmask
		runs[i] = run
	}
	return runs, nil
}

// baseOf returns a function that finds, once, how the base of a request is or would be stored.
func (a *Admitter) baseOf(ctx context.Context, run dryRun) func() (cases.Outcome, error) {
	base := *run.sent.Base
	base.Object = base.Object.DeepCopy()
	base.Object.SetName(base.Name())
	if base.StoredAs != nil {
		return sync.OnceValues(func() (cases.Outcome, error) { return run.readBack(&base) })
	}
	if a.IsStored != nil && a.IsStored(run.sent.Base) {
		return sync.OnceValues(func() (cases.Outcome, error) { return a.Server.Read(ctx, &base) })
	}
	run.sent = &base
	return sync.OnceValues(func() (cases.Outcome, error) {
		outcome, err := run.outcome(ctx)
		if outcome.Object != nil {
			(&unstructured.Unstructured{Object: outcome.Object}).SetResourceVersion("1")
		}
		return outcome, err
	})
}

func (a *Admitter) refresh(ctx context.Context) error {
	if a.isStale.Swap(false) {
		a.routes.forget()
		a.view = nil
	}
	if a.view != nil {
		return nil
	}
	self, err := a.Server.Kube.Self(ctx)
	if err != nil {
		return err
	}
	entries, err := a.Entries(ctx)
	if err != nil {
		return err
	}
	harness := &user.DefaultInfo{Name: self.Username, UID: self.UID, Groups: self.Groups, Extra: map[string][]string{}}
	for key, values := range self.Extra {
		harness.Extra[key] = values
	}
	a.view = &view{
		user: harness, mutators: hooksOf(entries, webhooks.Mutating), validators: hooksOf(entries, webhooks.Validating), converters: entries.OfType(webhooks.Conversion),
		resources: map[schema.GroupVersionKind]objects.Ref{}, kinds: map[schema.GroupResource]*kind{}, namespaces: map[string]map[string]string{},
	}
	return nil
}

func (a *Admitter) newDryRun(ctx context.Context, c *cases.Case) (_ *dryRun, err error) {
	run := &dryRun{admitter: a, view: a.view, sent: c, version: c.Object.GroupVersionKind()}
	if c.Base != nil && c.Base.Object.GroupVersionKind() != run.version {
		return nil, fmt.Errorf("%s is in another version than its base", c)
	}
	run.resource, run.namespace, err = a.locate(ctx, c)
	if err != nil {
		return nil, err
	}
	run.namespaceLabels, err = a.labelsOf(ctx, run.namespace)
	if err != nil {
		return nil, err
	}
	if example, isBuiltIn := a.BuiltIn[run.version]; isBuiltIn {
		run.kind = builtInKind(run.version.Version, example)
		return run, nil
	}
	run.kind, err = a.customKind(ctx, run.resource.GroupResource())
	return run, err
}

func (a *Admitter) locate(ctx context.Context, c *cases.Case) (_ schema.GroupVersionResource, namespace string, err error) {
	version := c.Object.GroupVersionKind()
	usual, isKnown := a.view.resources[version]
	if !isKnown {
		usual, err = a.Server.Locate(ctx, &cases.Case{Object: c.Object})
		if err != nil {
			return usual.Resource, "", err
		}
		a.view.resources[version] = usual
	}
	if usual.Namespace != "" && c.Namespace != "" {
		return usual.Resource, c.Namespace, nil
	}
	return usual.Resource, usual.Namespace, nil
}

func (a *Admitter) labelsOf(ctx context.Context, namespace string) (map[string]string, error) {
	if labels, isKnown := a.view.namespaces[namespace]; isKnown || namespace == "" {
		return labels, nil
	}
	live, err := a.Server.Kube.CoreV1().Namespaces().Get(ctx, namespace, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	a.view.namespaces[namespace] = live.Labels
	return live.Labels, nil
}

func (a *Admitter) customKind(ctx context.Context, resource schema.GroupResource) (_ *kind, err error) {
	if a.view.kinds[resource] == nil {
		a.view.kinds[resource], err = readKind(ctx, a.Server.Kube, resource)
	}
	return a.view.kinds[resource], err
}

// Convert asks an entry's converter for an object in any version of its CRD, served or not, and prunes the answer as storage would.
func (a *Admitter) Convert(ctx context.Context, entry webhooks.Entry, object map[string]any, apiVersion string) (map[string]any, error) {
	k, err := a.kindOf(ctx, entry)
	if err != nil {
		return nil, noLine(err)
	}
	converted, err := a.callConverter(ctx, entry, object, apiVersion)
	if err != nil {
		return nil, err
	}
	return converted, k.prune(&unstructured.Unstructured{Object: converted})
}

func (a *Admitter) kindOf(ctx context.Context, converter webhooks.Entry) (*kind, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if err := a.refresh(ctx); err != nil {
		return nil, err
	}
	return a.customKind(ctx, schema.ParseGroupResource(converter.Name))
}

func (a *Admitter) callConverter(ctx context.Context, entry webhooks.Entry, object map[string]any, apiVersion string) (map[string]any, error) {
	route, err := a.routes.to(ctx, entry)
	if err != nil {
		return nil, fmt.Errorf("conversion webhook for %v failed: %w", (&unstructured.Unstructured{Object: object}).GroupVersionKind(), err)
	}
	converted, err := route.Convert(ctx, entry, route.port, object, apiVersion)
	a.noteFailure(err)
	return converted, err
}

// noteFailure has the cluster read again after a call that got no answer.
func (a *Admitter) noteFailure(err error) {
	if errors.As(err, new(*url.Error)) {
		a.isStale.Store(true)
	}
}
