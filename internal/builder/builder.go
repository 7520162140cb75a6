// Package builder makes the operator's images, each once.
package builder

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/hookproof/hookproof/internal/engine"
	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Builder builds each of the operator's images once, so that all cells test the same digest even
// if the source changes meanwhile.
type Builder struct {
	mutex sync.Mutex
	built map[string]images.Archive // by the orders' keys
}

// Order is all that an image depends on.
type Order struct {
	scenario.Image
	commands []string // by which the manifests run the programs of an image from Go
	arch     string
}

func (o Order) key() string {
	image, _ := json.Marshal(o.Image) // it came from YAML
	return fmt.Sprintf("%s %q %s", image, o.commands, o.arch)
}

// BuildAll returns an archive for each order, from a folder that Save filled if one is named.
func (b *Builder) BuildAll(ctx context.Context, orders []Order, arch, folder string) (archives []images.Archive, err error) {
	for _, wanted := range orders {
		wanted.arch = arch
		archive, err := b.build(ctx, wanted, folder)
		if err != nil {
			return nil, err
		}
		archives = append(archives, archive)
	}
	return archives, nil
}

func (b *Builder) build(ctx context.Context, wanted Order, folder string) (images.Archive, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if archive, done := b.built[wanted.key()]; done {
		return archive, nil
	}
	archive, err := wanted.make(ctx, folder)
	if err != nil {
		return archive, failure{wanted.Image, err}
	}
	if b.built == nil {
		b.built = map[string]images.Archive{}
	}
	b.built[wanted.key()] = archive
	return archive, nil
}

// failure is that of one image's build.
type failure struct {
	image scenario.Image
	err   error
}

func (f failure) Error() string { return fmt.Sprintf("image %s: %v", f.image.Name, f.err) }
func (f failure) Unwrap() error { return f.err }

// make takes the image from a folder that Save filled, if one is named.
func (o Order) make(ctx context.Context, folder string) (images.Archive, error) {
	name := images.Tagged(o.Name)
	switch {
	case folder != "":
		return images.FromArchive(ctx, name, filepath.Join(folder, o.file(o.arch)))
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

var notForFileNames = regexp.MustCompile(`[^\w.-]+`)

// file holds no path, since the folder travels between machines.
func (o Order) file(arch string) string {
	return notForFileNames.ReplaceAllString(strings.Join([]string{o.Name, strings.Join(o.commands, " "), arch}, " "), "_") + ".tar"
}

// commitFile, beside the images, has the commit that they were built from. A dirty tree leaves it empty.
const commitFile = "commit"

// Save writes the images into a folder, for runs on other machines. It returns their IDs by their names.
func (b *Builder) Save(ctx context.Context, orders []Order, arch, folder string) (map[string]string, error) {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	archives, err := b.BuildAll(ctx, orders, arch, "")
	if err != nil {
		return nil, err
	}
	written := map[string]string{}
	for i, wanted := range orders {
		id, file := archives[i].IDs[images.Tagged(wanted.Name)], wanted.file(arch)
		if written[file] == id {
			continue
		}
		if written[file] != "" {
			return nil, fmt.Errorf("two scenarios make different images under the name %s", wanted.Name)
		}
		if err := archives[i].CopyTo(filepath.Join(folder, file)); err != nil {
			return nil, err
		}
		written[file] = id
	}
	return IDs(orders, archives), nil
}

// IDs maps the orders' names to the IDs of their archives.
func IDs(orders []Order, archives []images.Archive) map[string]string {
	ids := map[string]string{}
	for i, archive := range archives {
		ids[orders[i].Name] = archive.IDs[images.Tagged(orders[i].Name)]
	}
	return ids
}

// NoteCommit records beside a folder's images the commit that they were built from.
func NoteCommit(folder, commit string) error {
	return os.WriteFile(filepath.Join(folder, commitFile), []byte(commit), 0o644)
}

// CommitOf returns what NoteCommit recorded, or nothing.
func CommitOf(folder string) string {
	commit, _ := os.ReadFile(filepath.Join(folder, commitFile)) // with no record it is not known
	return string(commit)
}
