package cases

import (
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/redact"
)

// Format writes generated cases as a file that Load reads. The base of an update comes before it.
func Format(list ...*Case) ([]byte, error) {
	var written []*Case
	for _, c := range list {
		if c.Base != nil && !c.Deletes {
			written = lists.With(written, c.Base)
		}
		written = lists.With(written, c)
	}
	return objects.Format(lists.Map(written, (*Case).manifest)...)
}

// WithoutSecrets returns copies of the cases that have stand-ins for secrets, and can still be sent and judged.
func WithoutSecrets(list []*Case, standIns redact.StandIns) []*Case {
	copies := map[*Case]*Case{}
	var copyOf func(*Case) *Case
	copyOf = func(c *Case) *Case {
		if c != nil && copies[c] == nil {
			copies[c] = c.withoutSecrets(standIns)
			copies[c].Base = copyOf(c.Base)
		}
		return copies[c]
	}
	return lists.Map(list, copyOf)
}

func (c *Case) withoutSecrets(standIns redact.StandIns) *Case {
	clean := *c
	clean.Object = &unstructured.Unstructured{Object: standIns.Object(c.Object.Object)}
	clean.Message = standIns.Excerpt(c.Message)
	clean.Fields = lists.Map(c.Fields, standIns.Key)
	if c.Defaults != nil {
		clean.Defaults = standIns.Object(c.Defaults)
	}
	return &clean
}

func (c *Case) manifest() *unstructured.Unstructured {
	ours := map[string]string{
		"fields": strings.Join(c.Fields, ", "), "message": c.Message, "subresource": c.Subresource,
		"keeps": joinPaths(c.Keeps), "removes": joinPaths(c.Removes), "namespace": c.Namespace, "namespace-labels": labels.Set(c.NamespaceLabels).String(),
	}
	manifest := c.Object.DeepCopy()
	if c.Expect != Accepted || c.isAnnotated {
		ours["expect"] = string(c.Expect)
	}
	if c.Defaults != nil {
		ours["defaults"] = AsYAML(c.Defaults)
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
	return strings.Join(lists.Map(paths, generate.Path.String), ", ")
}

// State has the case written with its expectation even if that is acceptance, so that no scenario takes it for an unverified sample.
func (c *Case) State() { c.isAnnotated = true }

// Brief writes the case's content on one line.
func (c *Case) Brief() string {
	content := generate.Path{"kind"}.Without(generate.Content(c.Object.Object))
	if c.Object.GetName() == "" {
		content = generate.Path{"metadata", "generateName"}.With(content, c.Object.GetGenerateName())
	}
	return AsYAML(content)
}
