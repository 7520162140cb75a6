package olm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/platform/addons"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// bundle is a registry+v1 bundle, with the scenario's patches applied.
type bundle struct {
	image       string            // that it was read from, if any
	files       map[string][]byte // as their author wrote them
	annotations map[string]string
	origins     install.Origins
	written     []*unstructured.Unstructured
	objects     []*unstructured.Unstructured
	csv         *operatorsv1alpha1.ClusterServiceVersion
}

func loadBundle(ctx context.Context, spec scenario.Install, edits *install.Edits) (b *bundle, err error) {
	b = &bundle{image: spec.OLM.Image, origins: install.Origins{}}
	if b.image == "" {
		b.files, err = readFolder(spec.OLM.Bundle)
	} else if b.files, err = images.Extract(ctx, b.image); err != nil {
		err = install.Unavailable{Err: err}
	}
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(b.files, func(name string, _ []byte) bool {
		return !slices.Contains([]string{"/manifests", "/metadata"}, filepath.Dir(name)) || strings.HasPrefix(filepath.Base(name), ".")
	})
	if err := b.parse(spec.Patches, edits); err != nil {
		return nil, fmt.Errorf("%s: %w", cmp.Or(b.image, spec.OLM.Bundle), err)
	}
	return b, nil
}

func readFolder(root string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, folder := range []string{"manifests", "metadata"} {
		entries, err := os.ReadDir(filepath.Join(root, folder))
		if err != nil {
			return nil, fmt.Errorf("a bundle has the folders manifests and metadata: %w", err)
		}
		for _, entry := range entries {
			if entry.IsDir() {
				continue
			}
			if files["/"+folder+"/"+entry.Name()], err = os.ReadFile(filepath.Join(root, folder, entry.Name())); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

func (b *bundle) parse(patches []scenario.Patch, edits *install.Edits) (err error) {
	var metadata struct{ Annotations map[string]string }
	if err := yaml.Unmarshal(b.files["/metadata/annotations.yaml"], &metadata); err != nil {
		return fmt.Errorf("metadata/annotations.yaml: %w", err)
	}
	b.annotations = metadata.Annotations
	if b.packageName() == "" {
		return errors.New("metadata/annotations.yaml names no package")
	}
	for _, name := range slices.Sorted(maps.Keys(b.files)) {
		if isManifest(name) {
			parsed, err := objects.Parse(b.files[name])
			if err != nil {
				return fmt.Errorf("%s: %w", name[1:], err)
			}
			b.written = append(b.written, parsed...)
			for _, object := range parsed {
				b.origins.Add(object, install.Origin{File: name[1:]})
			}
		}
	}
	if b.objects, err = edits.Apply(b.written, patches); err != nil {
		return err
	}
	csvs := objects.OfKind(b.objects, operatorsv1alpha1.ClusterServiceVersionKind)
	if len(csvs) == 0 {
		return errors.New("no ClusterServiceVersion among the manifests")
	}
	if b.csv, err = objects.As[operatorsv1alpha1.ClusterServiceVersion](csvs[0]); err != nil {
		return fmt.Errorf("read the ClusterServiceVersion: %w", err)
	}
	return edits.AllMatched(patches)
}

func isManifest(name string) bool { return strings.HasPrefix(name, "/manifests/") }

func (b *bundle) packageName() string {
	return b.annotations["operators.operatorframework.io.bundle.package.v1"]
}

// deliver returns a reference to the bundle's image that the cluster can use. Where the harness
// makes that image it is by digest, since OLM always pulls a tag.
func (b *bundle) deliver(ctx context.Context, cluster addons.Cluster, edits *install.Edits) (string, error) {
	edited, err := edits.Apply(b.objects, nil)
	if err != nil {
		return "", err
	}
	contents := maps.Clone(b.files)
	if !slices.Equal(edited, b.written) {
		maps.DeleteFunc(contents, func(name string, _ []byte) bool { return isManifest(name) })
		for i, object := range edited {
			if contents[fmt.Sprintf("/manifests/%d.yaml", i)], err = objects.Format(object); err != nil {
				return "", err
			}
		}
	} else if b.image != "" && cluster.PullsOnly {
		return b.image, nil
	}
	files := map[string]images.File{}
	for name, content := range contents {
		files[name] = images.File{Content: content}
	}
	tagged := "hookproof.test/bundle:" + shortDigest(contents)
	archive, err := images.FromFiles(ctx, tagged, cluster.Arch, files, b.annotations)
	if err != nil {
		return "", err
	}
	if err := cluster.Images.Deliver(ctx, archive); err != nil {
		return "", err
	}
	return cluster.Images.Pinned(ctx, tagged)
}

func shortDigest(files map[string][]byte) string {
	return strings.TrimPrefix(install.Digest(files), "sha256:")[:16]
}
