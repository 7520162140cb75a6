// Command mirror tests the upstream image source with no registry in reach. It pushes the
// source-built images to a registry on loopback, and runs its arguments with an empty cache and
// HOOKPROOF_MIRROR pointing there.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/hookproof/hookproof/internal/command/process"
	"github.com/hookproof/hookproof/internal/host/command"
	"github.com/hookproof/hookproof/internal/platform/images"
)

func main() {
	ctx, stop := process.Own()
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "mirror:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, words []string) (err error) {
	if len(words) == 0 {
		return errors.New("usage: mirror COMMAND [ARGUMENT...]")
	}
	dir, err := os.MkdirTemp("", "hookproof-mirror-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: registry.New(
		registry.WithBlobHandler(registry.NewDiskBlobHandler(dir)), registry.Logger(log.New(io.Discard, "", 0)))}
	go func() { _ = server.Serve(listener) }() // a failure shows as the push's

	provider := images.Provider{Source: images.SourceBuilt, Mirror: listener.Addr().String(), Arch: runtime.GOARCH}
	node, err := images.Node(images.NewestFromSource)
	if err != nil {
		return err
	}
	for _, component := range images.Platform(node) {
		if err := push(ctx, provider, component); err != nil {
			return fmt.Errorf("push %s: %w", component.Name, err)
		}
	}
	output, err := command.Command{Program: words[0], Args: words[1:], Env: []string{
		"HOOKPROOF_IMAGES=upstream", "HOOKPROOF_MIRROR=" + provider.Mirror, "HOOKPROOF_CACHE=" + filepath.Join(dir, "cache"),
	}}.Run(ctx)
	fmt.Println(output)
	return err
}

func push(ctx context.Context, provider images.Provider, component images.Component) error {
	archive, err := provider.Archive(ctx, component)
	if err != nil {
		return err
	}
	for _, reference := range component.Images {
		image, imageErr := archive.Image(component.ArchiveName(reference))
		target, targetErr := name.NewTag(provider.PullReference(reference))
		if err := errors.Join(imageErr, targetErr); err != nil {
			return err
		}
		if err := remote.Write(target, image, remote.WithContext(ctx)); err != nil {
			return err
		}
	}
	return nil
}
