package olm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/addons"
	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// bundle is a registry+v1 bundle folder, with the scenario's patches applied.
type bundle struct {
	digest      string // of the folder as it is
	files       map[string][]byte
	annotations map[string]string
	objects     []*unstructured.Unstructured
	csv         *operatorsv1alpha1.ClusterServiceVersion
}

func loadBundle(spec scenario.Install) (*bundle, error) {
	b := &bundle{files: map[string][]byte{}}
	var manifests []byte
	for _, folder := range []string{"manifests", "metadata"} {
		entries, err := os.ReadDir(filepath.Join(spec.OLM.Bundle, folder))
		if err != nil {
			return nil, fmt.Errorf("a bundle has the folders manifests and metadata: %w", err)
		}
		for _, entry := range entries {
			if entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
				continue
			}
			content, err := os.ReadFile(filepath.Join(spec.OLM.Bundle, folder, entry.Name()))
			if err != nil {
				return nil, err
			}
			b.files["/"+folder+"/"+entry.Name()] = content
			if folder == "manifests" {
				manifests = fmt.Appendf(manifests, "\n---\n%s", content)
			}
		}
	}
	b.digest = install.Digest(b.files)
	var metadata struct{ Annotations map[string]string }
	if err := yaml.Unmarshal(b.files["/metadata/annotations.yaml"], &metadata); err != nil {
		return nil, fmt.Errorf("metadata/annotations.yaml: %w", err)
	}
	if b.annotations = metadata.Annotations; b.packageName() == "" {
		return nil, fmt.Errorf("%s: metadata/annotations.yaml names no package", spec.OLM.Bundle)
	}
	if err := b.readManifests(manifests, spec.Patches); err != nil {
		return nil, fmt.Errorf("%s: %w", spec.OLM.Bundle, err)
	}
	return b, nil
}

func (b *bundle) readManifests(manifests []byte, patches []scenario.Patch) error {
	manifests, err := install.Patch(manifests, patches)
	if err != nil {
		return err
	}
	if b.objects, err = objects.Parse(manifests); err != nil {
		return err
	}
	for _, object := range b.objects {
		if object.GetKind() == operatorsv1alpha1.ClusterServiceVersionKind {
			if b.csv, err = objects.As[operatorsv1alpha1.ClusterServiceVersion](object); err != nil {
				return fmt.Errorf("read the ClusterServiceVersion: %w", err)
			}
		}
	}
	if b.csv == nil {
		return fmt.Errorf("no ClusterServiceVersion among the manifests")
	}
	if len(patches) == 0 {
		return nil // the image gets the files as their author wrote them
	}
	for name := range b.files {
		if strings.HasPrefix(name, "/manifests/") {
			delete(b.files, name)
		}
	}
	for i, object := range b.objects {
		if b.files[fmt.Sprintf("/manifests/%d.yaml", i)], err = yaml.Marshal(object.Object); err != nil {
			return err
		}
	}
	return nil
}

func (b *bundle) packageName() string {
	return b.annotations["operators.operatorframework.io.bundle.package.v1"]
}

// load side-loads the bundle's image and returns a reference by digest. OLM always pulls a tag.
func (b *bundle) load(ctx context.Context, cluster addons.Cluster) (string, error) {
	const repository = "hookproof.test/bundle"
	files := map[string]images.File{}
	for name, content := range b.files {
		files[name] = images.File{Content: content}
	}
	tagged := repository + ":" + shortDigest(b.files)
	archive, err := images.FromFiles(ctx, tagged, cluster.Arch, files, b.annotations)
	if err != nil {
		return "", err
	}
	if err := cluster.Node.LoadArchive(ctx, archive.Path); err != nil {
		return "", err
	}
	pinned := repository + "@" + archive.IDs[tagged]
	return pinned, cluster.Node.AliasImage(ctx, tagged, pinned)
}

func shortDigest(files map[string][]byte) string {
	return strings.TrimPrefix(install.Digest(files), "sha256:")[:16]
}
