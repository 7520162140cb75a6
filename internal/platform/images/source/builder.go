// Package source builds the node, OLM and cert-manager images from Debian packages and Go modules,
// for machines that reach no container registry.
package source

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/hookproof/hookproof/internal/host/cache"
	"github.com/hookproof/hookproof/internal/platform/images"
)

// recipeRevision is an input of every image. Raise it when this package's code changes what is in them.
const recipeRevision = "1"

// Builder fills the cache with source-built archives for this machine's architecture.
type Builder struct {
	Offline  string // the folder of the module with the programs
	Progress func(step string)

	work string
}

// Build makes the archives that are missing or whose inputs have changed.
func (b Builder) Build(ctx context.Context, components ...images.Component) (err error) {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("the images are built on Linux only; copy the cache's images/source folder from such a machine")
	}
	if b.work, err = cache.Dir("source-work", runtime.GOARCH); err != nil {
		return err
	}
	unlock, err := cache.Lock(ctx, b.work)
	if err != nil {
		return err
	}
	defer unlock()
	for _, component := range components {
		if err := b.build(ctx, component); err != nil {
			return fmt.Errorf("build %s %s: %w", component.Name, component.Version, err)
		}
	}
	return nil
}

func (b Builder) build(ctx context.Context, component images.Component) error {
	programs, err := treeKey(os.DirFS(b.Offline))
	if err != nil {
		return err
	}
	inputs := []string{recipeRevision, programs, rootfsKey()}
	recipe := b.node
	switch component.Name {
	case images.OLM.Name:
		recipe = b.olm
	case images.CertManager.Name:
		recipe = b.certManager
	case "node":
		key, err := nodeKey(component)
		if err != nil {
			return err
		}
		inputs = append(inputs, key)
	default:
		return fmt.Errorf("there is no recipe for building %s from source", component.Name)
	}
	slot, err := images.SlotFor(images.SourceBuilt, component, runtime.GOARCH)
	if err != nil {
		return err
	}
	_, err = slot.Fill(ctx, cache.Key(inputs...), func() (map[string]v1.Image, error) {
		b.Progress(fmt.Sprintf("building %s %s", component.Name, component.Version))
		return recipe(ctx, component)
	})
	return err
}

// compile builds one main package of the offline module.
func (b Builder) compile(ctx context.Context, name, pkg string) (images.File, error) {
	b.Progress("compiling " + name)
	output := filepath.Join(b.work, name)
	// The tag spares OLM's image library a C dependency.
	err := images.GoBuild(ctx, b.Offline, runtime.GOARCH, output, "", "-tags=containers_image_openpgp", pkg)
	return images.File{Source: output, Executable: true}, err
}

func image(config v1.Config, files map[string]images.File, base ...v1.Layer) (v1.Image, error) {
	layer, err := images.NewLayer(files)
	if err != nil {
		return nil, err
	}
	return images.New(runtime.GOARCH, config, append(base, layer)...)
}

func eachFile(tree fs.FS, visit func(path string, content []byte)) error {
	return fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(tree, path)
		if err == nil {
			visit(path, content)
		}
		return err
	})
}

func treeKey(tree fs.FS) (string, error) {
	var inputs []string
	err := eachFile(tree, func(path string, content []byte) { inputs = append(inputs, path, string(content)) })
	return cache.Key(inputs...), err
}
