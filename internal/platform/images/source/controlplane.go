package source

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/hookproof/hookproof/internal/host/command"
	"github.com/hookproof/hookproof/internal/platform/images"
)

var compiledPrograms = map[string]string{"etcd": "go.etcd.io/etcd/server/v3", "coredns": "./coredns", "pause": "./pause"}

// controlPlane archives one image for each that kubeadm lists, and returns the name of the pause image.
func (b Builder) controlPlane(ctx context.Context, root rootfs, binaries, version string) (archive, pause string, err error) {
	listed, err := command.Run(ctx, filepath.Join(binaries, "kubeadm"), "config", "images", "list", "--kubernetes-version", version)
	if err != nil {
		return "", "", err
	}
	nft, err := root.part("nft.tar")
	if err != nil {
		return "", "", err
	}
	base := static.NewLayer(nft, types.DockerUncompressedLayer)
	named := map[string]v1.Image{}
	for reference := range strings.FieldsSeq(listed) {
		name, _, _ := strings.Cut(path.Base(reference), ":")
		program := images.File{Source: filepath.Join(binaries, name), Executable: true}
		if pkg, compiled := compiledPrograms[name]; compiled {
			program, err = b.compile(ctx, name, pkg)
		} else if !slices.Contains(controlPlanePrograms, name) {
			err = fmt.Errorf("kubeadm wants the image %s, for which there is no recipe", reference)
		}
		if err != nil {
			return "", "", err
		}
		if name == "pause" {
			pause = reference
		}
		location := "/usr/local/bin/" + name
		if named[reference], err = image(v1.Config{Entrypoint: []string{location}}, map[string]images.File{location: program}, base); err != nil {
			return "", "", err
		}
	}
	written, err := images.WriteArchive(filepath.Join(b.work, "control-plane.tar"), named)
	return written.Path, pause, err
}
