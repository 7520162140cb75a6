package suite

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hookproof/hookproof/internal/engine"
	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// workshop builds each of the operator's images once, so that all cells test the same digest even
// if the source changes meanwhile.
type workshop struct {
	mutex sync.Mutex
	built map[order]images.Archive
}

// order is all that an image depends on.
type order struct {
	scenario.Image
	command string // by which the manifests run a Go program
	arch    string
}

// buildAll returns an archive for each order.
func (w *workshop) buildAll(ctx context.Context, orders []order, arch, kept string) (archives []images.Archive, err error) {
	for _, wanted := range orders {
		wanted.arch = arch
		archive, err := w.build(ctx, wanted, kept)
		if err != nil {
			return nil, err
		}
		archives = append(archives, archive)
	}
	return archives, nil
}

func (w *workshop) build(ctx context.Context, wanted order, kept string) (images.Archive, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if archive, done := w.built[wanted]; done {
		return archive, nil
	}
	archive, err := wanted.make(ctx, kept)
	if err != nil {
		return archive, fmt.Errorf("image %s: %w", wanted.Name, err)
	}
	if w.built == nil {
		w.built = map[order]images.Archive{}
	}
	w.built[wanted] = archive
	return archive, nil
}

// make takes the image from a folder that Build filled, if one is named.
func (o order) make(ctx context.Context, kept string) (images.Archive, error) {
	name := images.Tagged(o.Name)
	switch {
	case kept != "":
		return images.FromArchive(ctx, name, filepath.Join(kept, o.file(o.arch)))
	case o.Go != "":
		return images.FromGo(ctx, name, o.Go, o.LDFlags, o.command, o.arch)
	case o.Archive != "":
		return images.FromArchive(ctx, name, o.Archive)
	}
	found, err := engine.Find(ctx)
	if err != nil {
		return images.Archive{}, err
	} else if o.Dockerfile != "" {
		return images.FromDockerfile(ctx, name, o.Dockerfile, o.Context, o.arch, found)
	}
	return images.FromEngine(ctx, name, o.Local, found)
}

var notForFileNames = regexp.MustCompile(`[^\w.-]+`)

// file holds no path, since the folder travels between machines.
func (o order) file(arch string) string {
	return notForFileNames.ReplaceAllString(strings.Join([]string{o.Name, o.command, arch}, " "), "_") + ".tar"
}

// BuildImages makes those of the present release.
func (p *Plan) BuildImages(ctx context.Context, arch string) ([]images.Archive, error) {
	return p.workshop.buildAll(ctx, p.orders, arch, "")
}

// builtFrom is the file, beside the images, with the commit that they were built from. A dirty tree leaves it empty.
const builtFrom = "commit"

// Build writes the plans' images into a folder, for runs on other machines to take with Options.Built.
// It returns their IDs by their names.
func Build(ctx context.Context, plans []*Plan, arch, dir string) (map[string]string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	ids, written := map[string]string{}, map[string]string{}
	for _, plan := range plans {
		orders := slices.Concat(plan.orders, plan.earlierOrders)
		archives, err := plan.workshop.buildAll(ctx, orders, arch, "")
		if err != nil {
			return nil, err
		}
		for i, wanted := range orders {
			id, file := archives[i].IDs[images.Tagged(wanted.Name)], wanted.file(arch)
			if other := written[file]; other == id {
				continue
			} else if other != "" {
				return nil, fmt.Errorf("two scenarios make different images under the name %s", wanted.Name)
			}
			if err := archives[i].CopyTo(filepath.Join(dir, file)); err != nil {
				return nil, err
			}
			ids[wanted.Name], written[file] = id, id
		}
	}
	commit, dirty := plans[0].source(ctx, dir)
	if dirty {
		commit = ""
	}
	return ids, os.WriteFile(filepath.Join(dir, builtFrom), []byte(commit), 0o644)
}
