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
)

// Files returns a file itself, or the manifests of a folder at any depth, in the order of their names.
func Files(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		extension := filepath.Ext(name)
		// A kubebuilder project keeps a kustomization among its samples.
		if !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(extension)) &&
			entry.Name() != "kustomization"+extension && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	return files, err
}

// ReadManifests is Read, with each List replaced by its items.
func ReadManifests(file string) (manifests []Document, err error) {
	documents, err := Read(file)
	for _, document := range documents {
		items, isList := document.Find("items")
		if !isList || !strings.HasSuffix(document.At("kind").Node.Value, "List") {
			manifests = append(manifests, document)
			continue
		}
		for _, node := range items.Node.Content {
			manifests = append(manifests, Document{File: file, Node: node})
		}
	}
	return manifests, err
}

// Object decodes a manifest as kubectl would.
func (d Document) Object() (*unstructured.Unstructured, error) {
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
	if object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "" {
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
