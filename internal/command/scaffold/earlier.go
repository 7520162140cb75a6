package scaffold

import (
	"context"
	"slices"

	"github.com/hookproof/hookproof/internal/operator/tagged"
)

// earlier is the release to upgrade from.
type earlier struct {
	Tag string
	// IsGuess is set for a tag that is no version.
	IsGuess bool
	// Lacks is a path of the scenario that the tag does not have, so that it cannot be used as it is.
	Lacks string
}

func (d *draft) findEarlier(ctx context.Context, s subject) {
	if s.location == "" {
		return
	}
	tag := tagged.Latest(ctx, s.location)
	if tag == "" {
		return
	}
	needed := slices.Clone(d.Install.Manifests)
	if needed == nil {
		needed = []string{s.location}
	}
	for _, i := range d.Images {
		needed = append(needed, i.Go, i.Dockerfile)
	}
	needed = slices.DeleteFunc(needed, func(path string) bool { return path == "" })
	d.Earlier = earlier{Tag: tag, IsGuess: !tagged.IsRelease(tag), Lacks: tagged.Lacking(ctx, tag, needed)}
}
