package suite

import (
	"context"
	"fmt"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/host/spelling"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/platform/target"
)

// scope is an existing operator's namespace, or else what the run has made.
func (r *Run) scope() observe.Scope {
	existing := r.plan.Scenario.Install.Existing
	if existing == nil {
		made, _ := r.target.Made()
		return observe.Scope{Has: made}
	}
	home := objects.NamespaceRef(r.plan.Path.Describe().Namespace)
	return observe.Scope{Has: func(ref objects.Ref) bool { return ref == home }, Existing: true, Services: existing.Services}
}

// checkServices refuses a name in existing.services to which no entry leads, since the rest would pass without it.
func (r *Run) checkServices(ctx context.Context) error {
	scope := r.scope()
	asked := scope.Services
	if len(asked) == 0 {
		return nil
	}
	scope.Services = nil
	observer, err := observe.New(ctx, r.target.Cluster().Kube, scope)
	if err != nil {
		return err
	}
	entries, err := observer.Entries(ctx)
	if err != nil {
		return err
	}
	called := lists.Map(webhooks.Group(entries), func(backend *webhooks.Backend) string { return backend.Name })
	for _, name := range asked {
		if err := spelling.Unknown("Service", name, called); err != nil {
			return target.Refusal{Err: fmt.Errorf("%s: no webhook entry leads there: %w", r.plan.Scenario.Position("install", "existing", "services"), err)}
		}
	}
	return nil
}
