package scaffold

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/install/helm"
	"github.com/hookproof/hookproof/internal/project"
	"github.com/hookproof/hookproof/internal/webhooks"
	"github.com/hookproof/hookproof/internal/yamlfile"
)

// groupsLacking are those that the package defines no kind of, though its webhooks' rules name them
// or it ships objects of them. One with no CRD at all also lacks those of its roles.
func (m manifests) groupsLacking(entries webhooks.Entries) (groups []string) {
	for _, entry := range entries {
		for _, rule := range entry.Rules {
			groups = append(groups, rule.APIGroups...)
		}
	}
	for _, kind := range m.foreignKinds() {
		_, group, _ := strings.Cut(kind, ".")
		groups = append(groups, group)
	}
	defined := m.definedGroups()
	for _, role := range m.ofKind("ClusterRole", "Role") {
		rules, _ := role.Object["rules"].([]any)
		for _, item := range rules {
			rule, _ := item.(map[string]any)
			if named, _, _ := unstructured.NestedStringSlice(rule, "apiGroups"); len(defined) == 0 {
				groups = append(groups, named...)
			}
		}
	}
	return slices.DeleteFunc(groups, func(group string) bool { return slices.Contains(defined, group) || isPlatformGroup(group) })
}

// crdSource is a chart, a folder or a file of the project that has CRDs and runs nothing.
type crdSource struct {
	path    string
	objects manifests
	isChart bool
}

var definesKind = regexp.MustCompile(`(?m)^kind: *"?CustomResourceDefinition`)

// findCRDs returns the sources of the groups that a package lacks: a chart rather than a folder, and then the nearest.
func findCRDs(ctx context.Context, p *project.Project, location string, lacking []string) (paths []string, found manifests) {
	if len(lacking) == 0 {
		return nil, nil
	}
	sources := crdSources(ctx, p, location)
	rank := func(source crdSource) int {
		way, _ := filepath.Rel(location, source.path) // both are absolute
		distance := strings.Count(way, "/")
		if !source.isChart {
			distance += 100
		}
		return distance
	}
	slices.SortStableFunc(sources, func(a, b crdSource) int { return cmp.Compare(rank(a), rank(b)) })
	for _, source := range sources {
		defines := func(group string) bool { return slices.Contains(source.objects.definedGroups(), group) }
		if slices.ContainsFunc(lacking, defines) {
			paths, found = append(paths, source.path), append(found, source.objects...)
			lacking = slices.DeleteFunc(slices.Clone(lacking), defines)
		}
	}
	return paths, found
}

func crdSources(ctx context.Context, p *project.Project, location string) (sources []crdSource) {
	seen := map[string]bool{}
	for _, file := range p.Files {
		dir, name := filepath.Dir(file), p.Relative(file)
		if seen[dir] || !yamlName.MatchString(file) || ofTests.MatchString(name) || strings.HasPrefix(file, location+"/") {
			continue
		}
		if filepath.Base(file) == "Chart.yaml" && strings.Contains(strings.ToLower(name), "crd") {
			rendered, _ := helm.Render(ctx, dir, "", "") // one that does not render offers nothing
			sources = append(sources, crdSource{dir, rendered, true})
			continue
		}
		if content, _ := os.ReadFile(file); !definesKind.Match(content) {
			continue
		}
		read, err := yamlfile.Objects([]string{dir})
		source := crdSource{path: dir, objects: read}
		if seen[dir] = err == nil && source.objects.areAllCRDs(); !seen[dir] {
			source.path = file
			source.objects, _ = yamlfile.Objects([]string{file}) // a template is none
		}
		if source.objects.areAllCRDs() {
			sources = append(sources, source)
		}
	}
	return slices.DeleteFunc(sources, func(source crdSource) bool { return len(source.objects.workloads()) > 0 })
}

func (m manifests) areAllCRDs() bool { return len(m.ofKind("CustomResourceDefinition")) == len(m) }
