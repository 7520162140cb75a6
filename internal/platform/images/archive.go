// Package images turns Go programs, folders and published images into archives that a node can load.
package images

import (
	"fmt"
	"io"
	"os"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/hookproof/hookproof/internal/host/cache"
)

// Archive is a file in the format of `docker save`.
type Archive struct {
	Path string
	// IDs has, for each image name, the digest of its configuration. That digest covers every
	// layer, and is the same in every engine and registry, however they compress.
	IDs map[string]string
}

// New assembles a Linux image.
func New(arch string, config v1.Config, layers ...v1.Layer) (v1.Image, error) {
	config.Env = append(config.Env, "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: arch, Config: config, RootFS: v1.RootFS{Type: "layers"},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layers...)
}

// WriteArchive writes images by their names. The caller holds the lock on path.
func WriteArchive(path string, named map[string]v1.Image) (Archive, error) {
	archive := Archive{Path: path, IDs: map[string]string{}}
	tagged := map[name.Tag]v1.Image{}
	for reference, image := range named {
		tag, err := name.NewTag(NodeName(reference))
		if err != nil {
			return Archive{}, err
		}
		id, err := image.ConfigName()
		if err != nil {
			return Archive{}, err
		}
		tagged[tag], archive.IDs[reference] = image, id.String()
	}
	err := cache.Write(path, func(out io.Writer) error { return tarball.MultiWrite(tagged, out) })
	if err != nil {
		return Archive{}, fmt.Errorf("write %s: %w", path, err)
	}
	return archive, nil
}

// CopyTo writes the archive to another file.
func (a Archive) CopyTo(path string) error {
	source, err := os.Open(a.Path)
	if err != nil {
		return err
	}
	defer source.Close()
	return cache.Write(path, func(out io.Writer) error {
		_, err := io.Copy(out, source)
		return err
	})
}

// Image opens one of the archive's images.
func (a Archive) Image(reference string) (v1.Image, error) {
	tag, err := name.NewTag(NodeName(reference))
	if err != nil {
		return nil, err
	}
	image, err := tarball.ImageFromPath(a.Path, &tag)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", a.Path, err)
	}
	return image, nil
}

// CheckArch returns an error that names an image of the archive which is for another architecture.
func (a Archive) CheckArch(arch string) error {
	for reference := range a.IDs {
		image, err := a.Image(reference)
		if err != nil {
			return err
		}
		config, err := image.ConfigFile()
		if err != nil {
			return err
		}
		if config.Architecture != "" && config.Architecture != arch {
			return fmt.Errorf("the image %s is for %s, and the cluster is %s", reference, config.Architecture, arch)
		}
	}
	return nil
}
