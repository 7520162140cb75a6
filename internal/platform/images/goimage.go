package images

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/hookproof/hookproof/internal/host/cache"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/host/walk"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// GoImage describes an image that is made of Go programs.
type GoImage struct {
	// Dir is the main package. Its program is at /<name of Dir>, and is the entrypoint unless Contents has one.
	Dir           string
	LDFlags, Tags string
	scenario.Contents
	// Commands are further names by which containers run the program, or another of that base name.
	Commands []string
	// HasBase adds the time zones and the root certificates of a usual base, except for what Contents lacks.
	HasBase bool
	// Twin builds the programs with coverage, which they serve at TwinAddresses.
	Twin bool
}

// FromGo builds an image that also has an empty /tmp.
func FromGo(ctx context.Context, reference string, spec GoImage, arch string) (Archive, error) {
	return build(ctx, reference, []string{fmt.Sprint(spec), arch}, func(work string) (v1.Image, error) {
		files, err := spec.files(ctx, work, arch)
		if err != nil {
			return nil, err
		}
		if err := spec.addBase(ctx, files); err != nil {
			return nil, err
		}
		layer, err := NewLayer(files)
		if err != nil {
			return nil, err
		}
		config := v1.Config{Entrypoint: spec.Entrypoint, Cmd: spec.Cmd, WorkingDir: spec.WorkDir, User: cmp.Or(spec.User, "65532:65532")}
		if config.Entrypoint == nil {
			config.Entrypoint = []string{spec.mainPath()}
		}
		for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
			config.Env = append(config.Env, name+"="+spec.Env[name])
		}
		return New(arch, config, layer)
	})
}

func (g GoImage) files(ctx context.Context, work, arch string) (map[string]File, error) {
	files := map[string]File{}
	for _, folder := range append([]string{"/tmp"}, g.Folders...) {
		files[path.Clean(folder)] = File{Scratch: true}
	}
	for _, target := range slices.Sorted(maps.Keys(g.Files)) {
		if err := addCopies(files, target, g.Files[target]); err != nil {
			return nil, err
		}
	}
	programs := map[string]string{g.mainPath(): g.Dir}
	maps.Copy(programs, g.Programs)
	for target, dir := range programs {
		// The output is kept, so that go does not link an unchanged program again.
		output := filepath.Join(work, "program-"+cache.Key(dir))
		if err := g.compile(ctx, dir, arch, output); err != nil {
			return nil, err
		}
		files[path.Clean(target)] = File{Source: output, Executable: true}
	}
	for _, command := range g.allCommands() {
		if _, isThere := files[g.pathOf(command)]; !isThere {
			files[g.pathOf(command)] = File{Link: cmp.Or(g.Extra(command), g.mainPath())}
		}
	}
	return files, nil
}

func (g GoImage) compile(ctx context.Context, dir, arch, output string) error {
	switch {
	case g.Twin:
		return buildTwin(ctx, dir, arch, output, g.LDFlags, g.Tags)
	case g.Tags != "":
		return GoBuild(ctx, dir, arch, output, g.LDFlags, "-tags="+g.Tags, ".")
	}
	return GoBuild(ctx, dir, arch, output, g.LDFlags, ".")
}

func (g GoImage) allCommands() []string {
	return slices.Concat(g.Commands, g.Started())
}

// Started is the program that a container with neither a command nor arguments runs, if Contents names one.
func (g GoImage) Started() []string {
	words := g.Entrypoint
	if g.HasNoEntrypoint() {
		words = g.Cmd
	}
	return words[:min(len(words), 1)]
}

// HasNoEntrypoint is set by an empty list, where leaving it out gives the program.
func (g GoImage) HasNoEntrypoint() bool { return g.Entrypoint != nil && len(g.Entrypoint) == 0 }

// Extra returns the path of the further program or file that a command names, or nothing.
func (g GoImage) Extra(command string) string {
	return lists.First(slices.Concat(slices.Sorted(maps.Keys(g.Programs)), slices.Sorted(maps.Keys(g.Files))), func(target string) bool {
		return path.Base(target) == path.Base(command) && (g.Files[target] == "" || !path.IsAbs(command) || target == command)
	})
}

// pathOf is where the container runtime looks for a command.
func (g GoImage) pathOf(command string) string {
	switch {
	case path.IsAbs(command):
		return path.Clean(command)
	case strings.Contains(command, "/"):
		return path.Join("/", g.WorkDir, command)
	}
	return "/usr/local/bin/" + command
}

func (g GoImage) mainPath() string {
	usual := "/" + filepath.Base(g.Dir)
	others := slices.Concat([]string{"/tmp", "/etc", "/usr", g.WorkDir}, g.Folders, slices.Collect(maps.Keys(g.Files)), slices.Collect(maps.Keys(g.Programs)))
	for _, command := range g.allCommands() {
		others = append(others, path.Dir(g.pathOf(command)))
	}
	if slices.ContainsFunc(others, func(other string) bool { return strings.HasPrefix(other+"/", usual+"/") }) {
		return "/program" // the name is needed for something else
	}
	return usual
}

// addCopies adds a file of the host, or all those of a folder.
func addCopies(files map[string]File, target, source string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		files[path.Clean(target)] = File{Source: source, Executable: info.Mode()&0o100 != 0}
		return nil
	}
	return walk.Files(source, func(name string, isDir bool, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil // a link that leads nowhere would in the real image too
		case err != nil, isDir:
			return err
		}
		return addCopies(files, path.Join(target, filepath.ToSlash(name)), filepath.Join(source, name))
	})
}
