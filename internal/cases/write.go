package cases

import (
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/generate"
	"github.com/hookproof/hookproof/internal/objects"
)

// Format writes generated cases as a file that Load reads. The base of an update comes before it.
func Format(list ...*Case) ([]byte, error) {
	var manifests []*unstructured.Unstructured
	written := map[*Case]bool{}
	for _, c := range list {
		if c.Base != nil && !c.Deletes && !written[c.Base] {
			manifests = append(manifests, c.Base.manifest())
			written[c.Base] = true
		}
		manifests = append(manifests, c.manifest())
	}
	return objects.Format(manifests...)
}

func (c *Case) manifest() *unstructured.Unstructured {
	ours := map[string]string{
		"fields": strings.Join(c.Fields, ", "), "message": c.Message, "subresource": c.Subresource,
		"keeps": joinPaths(c.Keeps), "namespace": c.Namespace, "namespace-labels": labels.Set(c.NamespaceLabels).String(),
	}
	manifest := c.Object.DeepCopy()
	if c.Expect != Accepted {
		ours["expect"] = string(c.Expect)
	}
	if c.Deletes {
		manifest, ours["operation"] = c.Base.Object.DeepCopy(), "delete"
	} else if c.Base != nil {
		ours["update-of"], ours["namespace"], ours["namespace-labels"] = c.Base.String(), "", ""
	}
	all := map[string]string{}
	maps.Copy(all, manifest.GetAnnotations())
	for name, value := range ours {
		if value != "" {
			all[prefix+name] = value
		}
	}
	if len(all) > 0 {
		manifest.SetAnnotations(all)
	}
	return manifest
}

func joinPaths(paths []generate.Path) string {
	texts := make([]string, len(paths))
	for i, path := range paths {
		texts[i] = path.String()
	}
	return strings.Join(texts, ", ")
}
