package images

import (
	"archive/zip"
	"context"
	"encoding/pem"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/crypto/x509roots/fallback/bundle"

	"github.com/hookproof/hookproof/internal/host/command"
	"github.com/hookproof/hookproof/pkg/scenario"
)

const (
	zonesFolder = "/usr/share/zoneinfo"
	rootsFile   = "/etc/ssl/certs/ca-certificates.crt"
)

// addBase adds what a base such as distroless has. The image's own files win.
func (g GoImage) addBase(ctx context.Context, files map[string]File) error {
	if !g.HasBase {
		return nil
	}
	base := map[string]File{}
	if !slices.Contains(g.Lacks, scenario.RootCertificates) {
		base[rootsFile] = File{Content: publicRoots()}
	}
	if !slices.Contains(g.Lacks, scenario.TimeZones) {
		if err := addZones(ctx, base, g.Dir); err != nil {
			return fmt.Errorf("cannot read the time zones that come with Go: %w; to do without them, set `with: {lacks: [%s]}`", err, scenario.TimeZones)
		}
	}
	maps.DeleteFunc(base, func(name string, _ File) bool { return isTaken(files, name) })
	maps.Copy(files, base)
	return nil
}

// isTaken reports whether a path, or a folder on the way to it, is a file already.
func isTaken(files map[string]File, name string) bool {
	for ; name != "/"; name = path.Dir(name) {
		if file, isThere := files[name]; isThere && !file.Scratch {
			return true
		}
	}
	return false
}

// publicRoots are Mozilla's. The host's own would differ between machines, and may hold a company's CA.
func publicRoots() (text []byte) {
	for root := range bundle.Roots() {
		if root.Constraint == nil { // a file cannot say that a root is trusted only in part
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}

// addZones takes them from the Go that builds the module in dir.
func addZones(ctx context.Context, files map[string]File, dir string) error {
	root, err := command.Command{Program: "go", Args: []string{"env", "GOROOT"}, Dir: dir}.Run(ctx)
	if err != nil {
		return err
	}
	zones, err := zip.OpenReader(filepath.Join(root, "lib", "time", "zoneinfo.zip"))
	if err != nil {
		return err
	}
	defer zones.Close()
	return fs.WalkDir(zones, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(zones, name)
		files[path.Join(zonesFolder, name)] = File{Content: content}
		return err
	})
}
