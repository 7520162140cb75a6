// Package builder makes the operator's images, each once.
package builder

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/host/provenance"
	"github.com/hookproof/hookproof/internal/platform/engine"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Builder builds each of the operator's images once, so that all cells test the same digest even
// if the source changes meanwhile.
type Builder struct {
	mutex sync.Mutex
	built map[string]Image // by the orders' keys
}

// Order is all that an image depends on.
type Order struct {
	scenario.Image
	commands []string // by which the manifests run the programs of an image from Go
	arch     string
	twin     bool
}

func (o Order) key() string {
	image, _ := json.Marshal(o.Image) // it came from YAML
	return fmt.Sprintf("%s %q %s", image, o.commands, o.arch)
}

// Image is an order that has been carried out.
type Image struct {
	Name, ID string
	Archive  images.Archive
	Origin   report.Origin

	file string // its name in a folder that Save fills
}

// Setting is what one scenario's orders have in common.
type Setting struct {
	Arch       string
	Repository provenance.Repository
	// Saved is a folder that Save filled. If it is named, the images are taken from there and none is built.
	Saved string
}

// BuildAll returns an image for each order.
func (b *Builder) BuildAll(ctx context.Context, orders []Order, setting Setting) (built []Image, err error) {
	for _, wanted := range orders {
		wanted.arch = setting.Arch
		image, err := b.build(ctx, wanted, setting)
		if err != nil {
			return nil, err
		}
		built = append(built, image)
	}
	return built, nil
}

func (b *Builder) build(ctx context.Context, wanted Order, setting Setting) (image Image, err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if image, done := b.built[wanted.key()]; done {
		return image, nil
	}
	if setting.Saved != "" {
		image, err = wanted.load(ctx, setting.Saved)
	} else {
		image, err = wanted.makeIn(ctx, setting.Repository)
	}
	if err != nil {
		return Image{}, failure{wanted.Image, err}
	}
	if b.built == nil {
		b.built = map[string]Image{}
	}
	b.built[wanted.key()] = image
	return image, nil
}

// BuildTwin makes an image from Go with coverage.
func BuildTwin(ctx context.Context, wanted Order, arch string) (images.Archive, error) {
	wanted.arch, wanted.twin = arch, true
	return wanted.make(ctx)
}

// failure is that of one image's build.
type failure struct {
	image scenario.Image
	err   error
}

func (f failure) Error() string { return fmt.Sprintf("image %s: %v", f.image.Name, f.err) }
func (f failure) Unwrap() error { return f.err }

// makeIn looks at the repository on both sides of the build, since the user may edit or commit during it.
func (o Order) makeIn(ctx context.Context, repository provenance.Repository) (Image, error) {
	before := repository.State(ctx)
	archive, err := o.make(ctx)
	if err != nil {
		return Image{}, err
	}
	state := before.Until(repository.State(ctx))
	from, folder := o.source()
	image := o.imageIn(archive)
	image.Origin = report.Origin{From: from, Tracked: folder != "" && repository.Tracks(ctx, folder), Commit: state.Commit, Dirty: state.Dirty}
	return image, nil
}

// source says how the image is made and, if it is built, from which folder.
func (o Order) source() (from, folder string) {
	switch {
	case o.Go != "":
		return report.FromGo, o.Go
	case o.Archive != "":
		return report.FromArchive, ""
	case o.Dockerfile != "":
		return report.FromDockerfile, o.Context
	}
	return report.FromEngine, ""
}

func (o Order) make(ctx context.Context) (images.Archive, error) {
	name := images.Tagged(o.Name)
	switch {
	case o.Go != "":
		return images.FromGo(ctx, name, o.goImage(), o.arch)
	case o.Archive != "":
		return images.FromArchive(ctx, name, o.Archive)
	}
	found, err := engine.Find(ctx)
	if err != nil {
		return images.Archive{}, err
	}
	if o.Dockerfile != "" {
		return images.FromDockerfile(ctx, name, o.Dockerfile, o.Context, o.arch, found)
	}
	return images.FromEngine(ctx, name, o.Local, found)
}

func (o Order) imageIn(archive images.Archive) Image {
	return Image{Name: o.Name, ID: archive.IDs[images.Tagged(o.Name)], Archive: archive, file: o.file()}
}

// IDs maps the images' names to their IDs.
func IDs(built []Image) map[string]string {
	ids := map[string]string{}
	for _, image := range built {
		ids[image.Name] = image.ID
	}
	return ids
}

// Archives lists the images' archives.
func Archives(built []Image) []images.Archive {
	return lists.Map(built, func(image Image) images.Archive { return image.Archive })
}
