// Package engine finds and drives Docker or podman.
package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/host/command"
)

// Engine is a container engine that answered.
type Engine struct {
	Name    string // docker or podman
	Version string
	Arch    string // of its containers, as GOARCH spells it
}

// The fields that only a working engine, and not a client alone, can fill.
var infoFormats = map[string]string{
	"docker": "{{.ServerVersion}} {{.Architecture}}",
	"podman": "{{.Version.Version}} {{.Host.Arch}}",
}

// Find returns the engine that HOOKPROOF_ENGINE names, or else the first that answers.
func Find(ctx context.Context) (Engine, error) {
	names := []string{"docker", "podman"}
	if name := os.Getenv("HOOKPROOF_ENGINE"); name != "" {
		if infoFormats[name] == "" {
			return Engine{}, fmt.Errorf("HOOKPROOF_ENGINE is %q; it must be docker or podman", name)
		}
		names = []string{name}
	}
	var reasons []string
	for _, name := range names {
		engine, err := ask(ctx, name)
		if err == nil {
			return engine, nil
		}
		reasons = append(reasons, strings.ReplaceAll(err.Error(), "\n", ": "))
	}
	return Engine{}, fmt.Errorf("no container engine answers; start Docker, or install podman (`make setup` does on Debian)\n%s",
		strings.Join(reasons, "\n"))
}

func ask(ctx context.Context, name string) (Engine, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, 30*time.Second, fmt.Errorf("%s info: no answer in 30s", name))
	defer cancel()
	info, err := command.Run(ctx, name, "info", "--format", infoFormats[name])
	if err != nil {
		return Engine{}, err
	}
	version, arch, complete := strings.Cut(info, " ")
	if !complete {
		return Engine{}, fmt.Errorf("%s info: a client with no engine behind it", name)
	}
	return Engine{Name: name, Version: version, Arch: strings.NewReplacer("x86_64", "amd64", "aarch64", "arm64").Replace(arch)}, nil
}

// Run calls the engine's command line.
func (e Engine) Run(ctx context.Context, args ...string) (string, error) {
	return command.Run(ctx, e.Name, args...)
}

// HasImage reports whether the image is in the engine's own store.
func (e Engine) HasImage(ctx context.Context, reference string) bool {
	_, err := e.Run(ctx, "image", "inspect", "--format", "{{.Id}}", reference)
	return err == nil
}

// Save writes an image to a file. It goes through standard output, since Docker from a snap cannot reach hidden folders.
func (e Engine) Save(ctx context.Context, reference, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = command.Command{Program: e.Name, Args: []string{"save", reference}, Stdout: file}.Run(ctx)
	return errors.Join(err, file.Close())
}

// Load reads the images of a file, through standard input for the same reason.
func (e Engine) Load(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = command.Command{Program: e.Name, Args: []string{"load"}, Stdin: file}.Run(ctx)
	return err
}

// ArchOf returns the architecture of an image in the engine's own store, or nothing if it is not there.
func (e Engine) ArchOf(ctx context.Context, reference string) string {
	arch, _ := e.Run(ctx, "image", "inspect", "--format", "{{.Architecture}}", reference)
	return arch
}
