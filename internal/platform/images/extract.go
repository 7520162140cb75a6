package images

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/hookproof/hookproof/internal/platform/engine"
)

// maxExtracted is far above the megabyte that OLM can unpack.
const maxExtracted = 64 << 20

// Extract returns the files of a small image, such as a bundle, by their absolute paths. It comes
// from the container engine if that has it, and else from its registry.
func Extract(ctx context.Context, reference string) (map[string][]byte, error) {
	image, err := find(ctx, reference)
	if err != nil {
		return nil, err
	}
	content := mutate.Extract(image)
	defer content.Close()
	files, size := map[string][]byte{}, int64(0)
	for archive := tar.NewReader(content); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, fmt.Errorf("read the image %s: %w", reference, err)
		}
		if size += header.Size; size > maxExtracted {
			return nil, fmt.Errorf("the image %s holds more than the limit of %d MiB", reference, maxExtracted>>20)
		}
		if header.Typeflag == tar.TypeReg {
			if files[path.Join("/", header.Name)], err = io.ReadAll(archive); err != nil {
				return nil, fmt.Errorf("read the image %s: %w", reference, err)
			}
		}
	}
}

func find(ctx context.Context, reference string) (v1.Image, error) {
	if local, err := engine.Find(ctx); err == nil && local.HasImage(ctx, reference) {
		archive, err := FromEngine(ctx, Tagged(reference), reference, local)
		if err != nil {
			return nil, err
		}
		return archive.Image(Tagged(reference))
	}
	parsed, err := name.ParseReference(reference)
	if err != nil {
		return nil, err
	}
	image, err := remote.Image(parsed, withLogins(ctx)...)
	if err != nil {
		return nil, fmt.Errorf("pull %s: %w", reference, err)
	}
	return image, nil
}
