package suite

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/hookproof/hookproof/internal/command/scaffold/project"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// readWords reads what the operator's source says, for the generated objects. A run can do without.
func (p *Plan) readWords(ctx context.Context) {
	places := sourcePlaces(p.Scenario)
	if !p.Scenario.Webhooks || len(places) == 0 {
		return
	}
	repository, err := project.Around(ctx, places[0])
	if err != nil {
		p.wordsErr = err
		return
	}
	p.Words = repository.Words(places[1:]...)
}

// sourcePlaces lists where the images are built from, and the package. With none of those on this host it gives the scenario's folder.
func sourcePlaces(s *scenario.Scenario) (places []string) {
	for _, image := range s.Images {
		places = append(places, image.Go, image.Context, image.Dockerfile)
	}
	if helm := s.Install.Helm; helm != nil {
		places = append(places, helm.Chart)
	}
	if kustomize := s.Install.Kustomize; kustomize != nil {
		places = append(places, kustomize.Path)
	}
	if olm := s.Install.OLM; olm != nil {
		places = append(places, olm.Bundle)
	}
	places = slices.DeleteFunc(append(places, s.Install.Manifests...), func(place string) bool { return !filepath.IsAbs(place) })
	if len(places) > 0 || s.File() == "" {
		return places
	}
	folder, err := filepath.Abs(filepath.Dir(s.File()))
	if err != nil {
		return nil
	}
	return []string{folder}
}
