package images

import (
	"context"
	"fmt"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/hookproof/hookproof/internal/host/cache"
	"github.com/hookproof/hookproof/internal/platform/engine"
)

// FromArchive takes the one image of a `docker save` file, and names it reference.
func FromArchive(ctx context.Context, reference, path string) (Archive, error) {
	return build(ctx, reference, []string{path}, func(string) (v1.Image, error) {
		image, err := tarball.ImageFromPath(path, nil)
		if err != nil {
			return nil, fmt.Errorf("%s is not a `docker save` archive of one image: %w", path, err)
		}
		return image, nil
	})
}

// FromEngine takes an image from the container engine's store, and names it reference.
func FromEngine(ctx context.Context, reference, local string, from engine.Engine) (Archive, error) {
	return build(ctx, reference, []string{from.Name, local}, func(work string) (v1.Image, error) {
		if !from.HasImage(ctx, local) {
			return nil, fmt.Errorf("%s has no image %s; build or pull it first", from.Name, local)
		}
		saved := filepath.Join(work, savedImage)
		if err := from.Save(ctx, local, saved); err != nil {
			return nil, err
		}
		return tarball.ImageFromPath(saved, nil)
	})
}

// FromDockerfile has the container engine build an image, which keeps the layers for the next time.
func FromDockerfile(ctx context.Context, reference, dockerfile, contextDir, arch string, with engine.Engine) (Archive, error) {
	local := "localhost/hookproof/build:" + cache.Key(dockerfile, contextDir, arch)
	// Docker's classic builder leaves TARGETOS and TARGETARCH unset.
	_, err := with.Run(ctx, "build", "--force-rm", "--tag", local, "--file", dockerfile, "--platform", "linux/"+arch,
		"--build-arg", "TARGETOS=linux", "--build-arg", "TARGETARCH="+arch, contextDir)
	if err != nil {
		return Archive{}, err
	}
	return FromEngine(ctx, reference, local, with)
}

// LoadNode puts the node image into the engine, unless it is there, and returns its name.
func LoadNode(ctx context.Context, into engine.Engine, node Component, archive Archive) (string, error) {
	id, err := v1.NewHash(archive.IDs[node.Images[0]])
	if err != nil {
		return "", fmt.Errorf("the record of %s is damaged; delete it: %w", archive.Path, err)
	}
	reference := "localhost/hookproof/node:" + id.Hex[:16]
	if into.HasImage(ctx, reference) {
		return reference, nil
	}
	if err := into.Load(ctx, archive.Path); err != nil {
		return "", fmt.Errorf("load %s: %w\nif the archive is damaged, delete it", archive.Path, err)
	}
	_, err = into.Run(ctx, "tag", node.ArchiveName(node.Images[0]), reference)
	return reference, err
}
