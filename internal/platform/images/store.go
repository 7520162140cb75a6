package images

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/hookproof/hookproof/internal/host/cache"
)

// Slot is the place in the cache for one component from one source.
type Slot struct {
	component Component
	path      string // without an ending
}

// record stands beside an archive, and is written after it: an archive without one is not in use.
// It holds no path, so that the folder can be copied to another machine.
type record struct {
	Inputs string            `json:"inputs"`
	Size   int64             `json:"size"`
	IDs    map[string]string `json:"ids"`
}

// SlotFor returns the place of a component.
func SlotFor(source Source, component Component, arch string) (Slot, error) {
	dir, err := cache.Dir("images", string(source))
	return Slot{component: component, path: filepath.Join(dir, component.Name+"-"+component.Version+"-"+arch)}, err
}

// Find returns the archive and the key of what it was made from, if it is there and whole.
func (s Slot) Find() (archive Archive, inputs string, found bool) {
	var stored record
	data, err := os.ReadFile(s.path + ".json")
	if err != nil || json.Unmarshal(data, &stored) != nil {
		return Archive{}, "", false
	}
	info, err := os.Stat(s.path + ".tar")
	if err != nil || info.Size() != stored.Size {
		return Archive{}, "", false
	}
	return Archive{Path: s.path + ".tar", IDs: stored.IDs}, stored.Inputs, true
}

// Fill returns the archive for these inputs, and calls produce only if the slot holds another or none.
func (s Slot) Fill(ctx context.Context, inputs string, produce func() (map[string]v1.Image, error)) (Archive, error) {
	unlock, err := cache.Lock(ctx, s.path)
	if err != nil {
		return Archive{}, err
	}
	defer unlock()
	if archive, stored, found := s.Find(); found && stored == inputs {
		return archive, nil
	}
	produced, err := produce()
	if err != nil {
		return Archive{}, err
	}
	named := map[string]v1.Image{}
	for reference, image := range produced {
		named[s.component.ArchiveName(reference)] = image
	}
	if err := os.RemoveAll(s.path + ".json"); err != nil {
		return Archive{}, err
	}
	archive, err := WriteArchive(s.path+".tar", named)
	if err != nil {
		return Archive{}, err
	}
	info, err := os.Stat(archive.Path)
	if err != nil {
		return Archive{}, err
	}
	stored := record{Inputs: inputs, Size: info.Size(), IDs: map[string]string{}}
	for reference := range produced {
		stored.IDs[reference] = archive.IDs[s.component.ArchiveName(reference)]
	}
	archive.IDs = stored.IDs
	return archive, cache.Write(s.path+".json", func(out io.Writer) error { return json.NewEncoder(out).Encode(stored) })
}
