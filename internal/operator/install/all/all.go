// Package all lists the install paths.
package all

import (
	"context"
	"errors"

	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/operator/install/existing"
	"github.com/hookproof/hookproof/internal/operator/install/helm"
	"github.com/hookproof/hookproof/internal/operator/install/kustomize"
	"github.com/hookproof/hookproof/internal/operator/install/olm"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Each returns nil for a scenario that uses another path.
var paths = []func(context.Context, *scenario.Scenario, install.Setting) (install.Path, error){
	helm.New,
	kustomize.New,
	kustomize.NewManifests,
	olm.New,
	existing.New,
}

// New reads what a scenario installs, and needs no cluster.
func New(ctx context.Context, s *scenario.Scenario, setting install.Setting) (install.Path, error) {
	for _, newPath := range paths {
		if path, err := newPath(ctx, s, setting); err != nil || path != nil {
			return path, err
		}
	}
	return nil, errors.New("the scenario names no install path")
}
