package images

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/hookproof/hookproof/internal/host/cache"
	"github.com/hookproof/hookproof/internal/host/command"
)

const (
	// keptBuilds is how many versions of one image stay in the cache.
	keptBuilds = 4
	// savedImage is the engine's copy in a build's folder, which is read until the archive is written.
	savedImage = "saved.tar"
)

// GoBuild compiles for a Linux container. Every build goes through here, so that all share one set
// of flags and with it Go's build cache.
func GoBuild(ctx context.Context, dir, arch, output, ldflags string, packages ...string) error {
	// An interrupted go leaves its work folder behind.
	scratch, err := os.MkdirTemp("", "hookproof-go-")
	if err != nil {
		return err
	}
	_, err = command.Command{
		Program: "go",
		Args:    append([]string{"build", "-buildvcs=false", "-ldflags=-s -w " + ldflags, "-o", output}, packages...),
		Dir:     dir,
		Env:     append(goEnv(arch), "GOTMPDIR="+scratch),
	}.Run(ctx)
	return errors.Join(err, os.RemoveAll(scratch))
}

func goEnv(arch string) []string { return []string{"CGO_ENABLED=0", "GOOS=linux", "GOARCH=" + arch} }

// FromFiles builds an image that holds nothing but files, such as an OLM bundle.
func FromFiles(ctx context.Context, reference, arch string, files map[string]File, labels map[string]string) (Archive, error) {
	return build(ctx, reference, nil, func(string) (v1.Image, error) {
		layer, err := NewLayer(files)
		if err != nil {
			return nil, err
		}
		return New(arch, v1.Config{Labels: labels, WorkingDir: "/"}, layer)
	})
}

// build gives assemble a folder of its own in the cache, and archives the image there.
func build(ctx context.Context, reference string, inputs []string, assemble func(work string) (v1.Image, error)) (_ Archive, err error) {
	work, err := cache.Dir("builds", cache.Key(append(inputs, reference)...))
	if err != nil {
		return Archive{}, err
	}
	unlock, err := cache.Lock(ctx, work)
	if err != nil {
		return Archive{}, err
	}
	defer unlock()
	defer func() { err = errors.Join(err, os.RemoveAll(filepath.Join(work, savedImage))) }()
	image, err := assemble(work)
	if err != nil {
		return Archive{}, err
	}
	// Under its ID, since another run may build the same source after an edit, before this one has loaded it.
	id, err := image.ConfigName()
	if err != nil {
		return Archive{}, err
	}
	archive, err := WriteArchive(filepath.Join(work, "image-"+id.Hex+".tar"), map[string]v1.Image{reference: image})
	return archive, cmp.Or(err, cache.Prune(work, "image*.tar*", keptBuilds))
}

// FromGoSource is FromGo for a program that is given as text and needs only the standard library.
func FromGoSource(ctx context.Context, reference string, files map[string][]byte, arch string) (Archive, error) {
	dir, err := cache.Dir("sources", cache.Key(reference, fmt.Sprint(files)), "program")
	if err != nil {
		return Archive{}, err
	}
	unlock, err := cache.Lock(ctx, dir)
	if err != nil {
		return Archive{}, err
	}
	defer unlock()
	errs := []error{os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module program\n\ngo 1.26\n"), 0o600)}
	for name, content := range files {
		errs = append(errs, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	if err := errors.Join(errs...); err != nil {
		return Archive{}, err
	}
	return FromGo(ctx, reference, GoImage{Dir: dir}, arch)
}
