package images

import (
	"context"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// IsPublished reports whether a node could pull an image. Like a node, it asks with no login.
func IsPublished(ctx context.Context, reference string) bool {
	parsed, err := name.ParseReference(reference)
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	_, err = remote.Head(parsed, remote.WithContext(ctx))
	return err == nil
}
