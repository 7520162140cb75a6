package images

import (
	"context"
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// Destination is how images get from this host to a cluster's nodes.
type Destination interface {
	Deliver(context.Context, Archive) error
	// Reference is what a pod must call an image, delivered or not.
	Reference(image string) string
	// Pinned is a reference by digest to a delivered image.
	Pinned(ctx context.Context, image string) (string, error)
}

// Registry is the destination for a cluster that is not hookproof's own.
type Registry struct {
	prefix string
	pushed sync.Map // from an image's name to its reference by digest
}

// NewRegistry takes a host with an optional path. With none, nothing can be delivered.
func NewRegistry(prefix string) (*Registry, error) {
	prefix = strings.TrimSuffix(prefix, "/")
	// Without the strictness, a bare word would mean a user of Docker Hub.
	if _, err := name.NewRepository(prefix+"/image", name.StrictValidation); prefix != "" && err != nil {
		return nil, fmt.Errorf("the registry %q must be a host and an optional path, with no scheme: %w", prefix, err)
	}
	return &Registry{prefix: prefix}, nil
}

// Deliver pushes each image under the last part of its name, with a tag that replaces none of the user's.
func (r *Registry) Deliver(ctx context.Context, archive Archive) error {
	for reference, id := range archive.IDs {
		if r.prefix == "" {
			return fmt.Errorf("the image %s is made on this host, so it needs --registry", reference)
		}
		target, err := name.NewTag(fmt.Sprintf("%s/%s:hookproof-%.12s", r.prefix, path.Base(Repository(reference)), strings.TrimPrefix(id, "sha256:")))
		if err != nil {
			return err
		}
		image, err := archive.Image(reference)
		if err != nil {
			return err
		}
		if err := remote.Write(target, image, withLogins(ctx)...); err != nil {
			return fmt.Errorf("push %s: %w", target, err)
		}
		digest, err := image.Digest()
		if err != nil {
			return err
		}
		r.pushed.Store(reference, Repository(target.String())+"@"+digest.String())
	}
	return nil
}

// Reference leaves an image that was not pushed for the cluster to pull from where it is published.
func (r *Registry) Reference(image string) string {
	if pushed, found := r.pushed.Load(image); found {
		return pushed.(string)
	}
	return image
}

// Pinned is Reference, which is by digest already.
func (r *Registry) Pinned(_ context.Context, image string) (string, error) {
	return r.Reference(image), nil
}

// withLogins uses Docker's and podman's.
func withLogins(ctx context.Context) []remote.Option {
	return []remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)}
}
