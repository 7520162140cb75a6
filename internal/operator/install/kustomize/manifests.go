package kustomize

import (
	"context"
	"fmt"

	"github.com/hookproof/hookproof/internal/model/yamlfile"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// NewManifests reads the scenario's plain manifests. It returns nil if the scenario uses another path.
func NewManifests(_ context.Context, s *scenario.Scenario, setting install.Setting) (install.Path, error) {
	if s.Install.Manifests == nil {
		return nil, nil
	}
	edits := setting.Edits
	p, err := newPath("manifests", read, s, edits)
	if err != nil {
		return nil, err
	}
	p.description.Lacks = map[install.Ability]string{install.Relocates: "plain manifests have their names written in"}
	return p, nil
}

// read keeps the order of the files, as kubectl does.
func read(spec scenario.Install, namespace string) (rendering, error) {
	all, err := yamlfile.Objects(spec.Manifests)
	for _, object := range all {
		if own := object.GetNamespace(); object.GetKind() == "Deployment" && namespace != "" && own != "" && own != namespace {
			return rendering{}, fmt.Errorf("Deployment %s is in the namespace %s, and plain manifests cannot be moved to %s", object.GetName(), own, namespace)
		}
	}
	return rendering{objects: all}, err
}
