package admission

import (
	"context"
	"slices"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// NewWideExplorer also varies the operator's own kinds that no entry is called for, since their schemas have rules too.
func (a *Admission) NewWideExplorer() *explore.Explorer {
	explorer := a.NewExplorer()
	explorer.Targets, explorer.Corpus, explorer.MayStore = a.wideTargets, a.Explorer.Corpus, a.Explorer.MayStore
	return explorer
}

func (a *Admission) wideTargets(ctx context.Context) ([]explore.Target, error) {
	targets, err := a.targets(ctx)
	if err != nil {
		return nil, err
	}
	crds, err := a.Observer.Owned(ctx, objects.CRDs)
	if err != nil {
		return nil, err
	}
	served, err := servedKinds(ctx, a.Client)
	if err != nil {
		return nil, err
	}
	for _, kind := range served {
		isOwn := slices.ContainsFunc(crds, func(crd objects.Ref) bool { return crd.Name == kind.Resource.GroupResource().String() })
		isTarget := slices.ContainsFunc(targets, func(target explore.Target) bool { return target.Kind.GroupVersionKind == kind.GroupVersionKind })
		if isOwn && !isTarget {
			targets = append(targets, explore.Target{Kind: kind, Namespace: webhooks.Namespace{Name: a.Namespaces.Usual}, Usual: true, IsUnwatched: true})
		}
	}
	return targets, readSchemas(ctx, a.Client, targets)
}
