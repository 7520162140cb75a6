package yamlfile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/hookproof/hookproof/internal/artifact"
	"github.com/hookproof/hookproof/internal/walk"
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

// ReadManifests is Read, with each List replaced by its items. It leaves out hookproof's own files,
// such as a scenario or a report that lies among the manifests.
func ReadManifests(file string) ([]Document, error) {
	documents, err := Read(file)
	return Manifests(documents), err
}

// Manifests is ReadManifests for documents that have been read.
func Manifests(documents []Document) (manifests []Document) {
	for _, document := range documents {
		if strings.HasPrefix(document.At("apiVersion").Node.Value, "hookproof/") {
			continue
		}
		items, isList := document.Find("items")
		if !isList || !strings.HasSuffix(document.At("kind").Node.Value, "List") {
			manifests = append(manifests, document)
			continue
		}
		for _, node := range items.Node.Content {
			manifests = append(manifests, Document{File: document.File, Node: node})
		}
	}
	return manifests
}

// Object decodes a manifest as kubectl would.
func (d Document) Object() (*unstructured.Unstructured, error) {
	object, err := d.Sample()
	if err == nil && object.GetName() == "" {
		return nil, d.Errorf("this manifest needs metadata.name; only a case may have generateName in its place")
	}
	return object, err
}

// Sample is Object for a manifest that may have generateName in place of a name.
func (d Document) Sample() (*unstructured.Unstructured, error) {
	eachPlainValue(d.Node, readOldBooleans)
	var fields map[string]any
	if err := d.Decode(&fields); err != nil {
		return nil, err
	}
	// Through JSON, for the number types that unstructured objects use.
	data, err := json.Marshal(fields)
	if err != nil {
		return nil, d.Errorf("not a Kubernetes object; put keys that are numbers or booleans in quotes: %w", err)
	}
	object := &unstructured.Unstructured{}
	if err := json.Unmarshal(data, &object.Object); err != nil {
		return nil, d.Errorf("%w", err)
	}
	if object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName()+object.GetGenerateName() == "" {
		return nil, d.Errorf("a manifest needs apiVersion, kind and metadata.name")
	}
	return object, nil
}

// Objects reads the manifests of files and folders. Each must hold at least one.
func Objects(paths []string) (all []*unstructured.Unstructured, err error) {
	for _, path := range paths {
		before := len(all)
		err := EachManifest(path, func(manifest Document) error {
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
func EachManifest(path string, visit func(Document) error) error {
	files, err := Files(path)
	if err != nil {
		return err
	}
	for _, file := range files {
		manifests, err := ReadManifests(file)
		if err != nil {
			return err
		}
		for _, manifest := range manifests {
			if err := visit(manifest); err != nil {
				return err
			}
		}
	}
	return nil
}
