package images

import (
	"archive/tar"
	"bytes"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// File is one file of a layer: a copy of Source on the host, or Content, or a symbolic Link.
type File struct {
	Source     string
	Content    []byte
	Link       string
	Executable bool
	// Scratch makes it a folder that anyone can write to.
	Scratch bool
}

// NewLayer packs files by their absolute paths. The same files always give the same digest.
func NewLayer(files map[string]File) (v1.Layer, error) {
	return newTarLayer(func() (io.ReadCloser, error) {
		reader, writer := io.Pipe()
		go func() { writer.CloseWithError(writeTar(writer, files)) }()
		return reader, nil
	})
}

// LayerFromTar takes a tar file on the host as a layer.
func LayerFromTar(path string) (v1.Layer, error) {
	return newTarLayer(func() (io.ReadCloser, error) { return os.Open(path) })
}

func writeTar(out io.Writer, files map[string]File) error {
	archive := tar.NewWriter(out)
	folders := map[string]bool{}
	for name := range files {
		for dir := path.Dir(name); dir != "/"; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: dir[1:] + "/", Mode: 0o755}); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := writeFile(archive, strings.TrimPrefix(name, "/"), files[name]); err != nil {
			return err
		}
	}
	return archive.Close()
}

func writeFile(archive *tar.Writer, name string, file File) error {
	if file.Scratch {
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o1777})
	}
	if file.Link != "" {
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: file.Link, Mode: 0o777})
	}
	header := &tar.Header{Name: name, Mode: 0o644, Size: int64(len(file.Content))}
	if file.Executable {
		header.Mode = 0o755
	}
	var content io.Reader = bytes.NewReader(file.Content)
	if file.Source != "" {
		source, err := os.Open(file.Source)
		if err != nil {
			return err
		}
		defer source.Close()
		info, err := source.Stat()
		if err != nil {
			return err
		}
		content, header.Size = source, info.Size()
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.Copy(archive, content)
	return err
}

// tarLayer is streamed and never compressed: it travels no further than this machine, where
// compressing would cost more than the rest of the build.
type tarLayer struct {
	open   func() (io.ReadCloser, error)
	digest v1.Hash
	size   int64
}

func newTarLayer(open func() (io.ReadCloser, error)) (v1.Layer, error) {
	content, err := open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	digest, size, err := v1.SHA256(content)
	return &tarLayer{open: open, digest: digest, size: size}, err
}

func (l *tarLayer) Digest() (v1.Hash, error)             { return l.digest, nil }
func (l *tarLayer) DiffID() (v1.Hash, error)             { return l.digest, nil }
func (l *tarLayer) Compressed() (io.ReadCloser, error)   { return l.open() }
func (l *tarLayer) Uncompressed() (io.ReadCloser, error) { return l.open() }
func (l *tarLayer) Size() (int64, error)                 { return l.size, nil }
func (l *tarLayer) MediaType() (types.MediaType, error)  { return types.DockerUncompressedLayer, nil }
