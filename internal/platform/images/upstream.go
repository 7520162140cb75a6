package images

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"sigs.k8s.io/kind/pkg/apis/config/defaults"

	"github.com/hookproof/hookproof/internal/host/cache"
	"github.com/hookproof/hookproof/internal/host/lists"
)

const pullRemedy = "set HOOKPROOF_MIRROR to a registry in reach, or build the images with `make images`"

// PullReference is where an image is pulled from. A mirror replaces the registry and is asked by
// tag, since copying an image to it may have changed the digest.
func (p Provider) PullReference(image string) string {
	if p.Mirror != "" {
		_, repository, _ := strings.Cut(image, "/")
		return strings.TrimSuffix(p.Mirror, "/") + "/" + repository
	}
	if pinned := "docker.io/" + defaults.Image; strings.HasPrefix(pinned, image+"@") {
		return pinned
	}
	return image
}

// Reachable reports whether the registry offers the component's first image.
func (p Provider) Reachable(ctx context.Context, component Component) error {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	_, err := p.remoteImage(ctx, component.Images[0])
	return err
}

func (p Provider) pull(ctx context.Context, slot Slot) (Archive, error) {
	references := lists.Map(slot.component.Images, p.PullReference)
	return slot.Fill(ctx, cache.Key(references...), func() (map[string]v1.Image, error) {
		pulled := map[string]v1.Image{}
		for _, reference := range slot.component.Images {
			image, err := p.remoteImage(ctx, reference)
			if err != nil {
				return nil, fmt.Errorf("%w\n%s", err, pullRemedy)
			}
			pulled[reference] = image
		}
		return pulled, nil
	})
}

func (p Provider) remoteImage(ctx context.Context, image string) (v1.Image, error) {
	reference, err := name.ParseReference(p.PullReference(image))
	if err != nil {
		return nil, fmt.Errorf("HOOKPROOF_MIRROR must be a host and an optional path, with no scheme: %w", err)
	}
	pulled, err := remote.Image(reference, append(withLogins(ctx), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: p.Arch}))...)
	if err != nil {
		return nil, fmt.Errorf("pull %s: %w", reference, err)
	}
	// The platform only chooses within an index; a lone image comes back whatever it is for.
	config, err := pulled.ConfigFile()
	if err != nil {
		return nil, fmt.Errorf("pull %s: %w", reference, err)
	}
	if config.Architecture != p.Arch {
		return nil, fmt.Errorf("pull %s: the image is for %s, and the engine runs %s", reference, config.Architecture, p.Arch)
	}
	return pulled, nil
}
