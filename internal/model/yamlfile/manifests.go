package yamlfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/artifact"
	"github.com/hookproof/hookproof/internal/host/walk"
	"github.com/hookproof/hookproof/internal/model/objects"
)

// Files returns a file itself, or the manifests of a folder at any depth, in the order of their names.
func Files(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	err = walk.Files(path, func(name string, isDir bool, err error) error {
		full := filepath.Join(path, name)
		switch {
		case isDir && slices.Contains([]string{artifact.Diagnostics, artifact.Found}, filepath.Base(name)) && artifact.HasReport(filepath.Dir(full)):
			return fs.SkipDir
		case isDir, filepath.Ext(name) == "":
			return err // a link that leads nowhere may have been a folder of cases
		case isManifestName(filepath.Base(name)):
			files = append(files, full)
		}
		return nil
	})
	return files, err
}

// isManifestName leaves out the kustomization that a kubebuilder project keeps among its samples.
func isManifestName(name string) bool {
	extension := filepath.Ext(name)
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(extension)) && name != "kustomization"+extension && !strings.HasPrefix(name, ".")
}

// Manifest is one object, with the place where it is written.
type Manifest struct {
	Document
	object *unstructured.Unstructured
}

// Object returns the object, ready to be applied.
func (m Manifest) Object() (*unstructured.Unstructured, error) {
	object, err := m.Sample()
	if err != nil {
		return nil, err
	}
	if object.GetName() == "" {
		return nil, m.Errorf("this manifest needs metadata.name; only a case may have generateName in its place")
	}
	objects.ForgetCluster(object)
	return object, nil
}

// Sample returns the object as it is written. It may have generateName in place of a name.
func (m Manifest) Sample() (*unstructured.Unstructured, error) {
	if m.object.GetAPIVersion() == "" || m.object.GetKind() == "" || m.object.GetName()+m.object.GetGenerateName() == "" {
		return nil, m.Errorf("a manifest needs apiVersion, kind and metadata.name")
	}
	return m.object, nil
}

// Objects reads the manifests of files and folders. Each must hold at least one.
func Objects(paths []string) (all []*unstructured.Unstructured, err error) {
	for _, path := range paths {
		before := len(all)
		err := EachManifest(path, func(manifest Manifest) error {
			object, err := manifest.Object()
			all = append(all, object)
			return err
		})
		if err != nil {
			return nil, err
		} else if len(all) == before {
			return nil, fmt.Errorf("%s holds no manifest", path)
		}
	}
	return all, nil
}

// EachManifest visits the manifests of a file or a folder, until the first error.
func EachManifest(path string, visit func(Manifest) error) error {
	files, err := Files(path)
	if err != nil {
		return err
	}
	for _, file := range files {
		stream, err := os.Open(file)
		if err != nil {
			return err
		}
		if err := errors.Join(EachManifestOf(file, stream, visit), stream.Close()); err != nil {
			return err
		}
	}
	return nil
}
