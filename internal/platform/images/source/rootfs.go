package source

import (
	"archive/tar"
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/host/cache"
	"github.com/hookproof/hookproof/internal/host/command"
)

//go:embed customize.sh
var customizeScript string

var rootfsOptions = []string{
	"--variant=essential",
	"--include=systemd,containerd,runc,containernetworking-plugins,conntrack,iptables,nftables,iproute2," +
		"ethtool,util-linux,mount,kmod,procps,ca-certificates,netbase,busybox-static",
	"--dpkgopt=path-exclude=/usr/share/man/*",
	"--dpkgopt=path-exclude=/usr/share/locale/*",
	`--customize-hook=printf %s "$CUSTOMIZE" | chroot "$1" sh`,
	"trixie",
}

func rootfsKey() string { return cache.Key(append([]string{customizeScript}, rootfsOptions...)...) }

// rootfs is the path of a tar file with Debian's part of the node.
type rootfs string

func (b Builder) rootfs(ctx context.Context) (rootfs, error) {
	path := filepath.Join(b.work, "rootfs-"+rootfsKey()+".tar")
	if _, err := os.Stat(path); err == nil {
		return rootfs(path), nil
	}
	b.Progress("installing Debian's packages for the node")
	partial := filepath.Join(b.work, "rootfs-partial.tar")
	args := slices.Concat(rootfsOptions, []string{partial}, strings.Fields(os.Getenv("HOOKPROOF_DEBIAN_MIRROR")))
	if _, err := (command.Command{Program: "mmdebstrap", Args: args, Env: []string{"CUSTOMIZE=" + customizeScript}}).Run(ctx); err != nil {
		return "", fmt.Errorf("%w\n`make setup` installs mmdebstrap", err)
	}
	return rootfs(path), os.Rename(partial, path)
}

// part returns a file that customize.sh left in /parts.
func (r rootfs) part(name string) ([]byte, error) {
	file, err := os.Open(string(r))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for archive := tar.NewReader(file); ; {
		header, err := archive.Next()
		if err != nil {
			return nil, fmt.Errorf("look for /parts/%s in %s: %w", name, r, err)
		}
		if header.Name == "./parts/"+name {
			return io.ReadAll(archive)
		}
	}
}
