package scaffold

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/command/scaffold/project"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/model/yamlfile"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/internal/operator/install/helm"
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
	defined := inventory.DefinedGroups(m)
	for _, role := range m.ofKind("ClusterRole", "Role") {
		for _, rule := range objects.ItemsAt(role.Object, "rules") {
			if named, _, _ := unstructured.NestedStringSlice(rule, "apiGroups"); len(defined) == 0 {
				groups = append(groups, named...)
			}
		}
	}
	return slices.DeleteFunc(groups, func(group string) bool {
		return group == "*" || slices.Contains(defined, group) || inventory.IsPlatformGroup(group)
	})
}

// crdSource is a chart, a folder or a file of the project that has CRDs and runs nothing.
type crdSource struct {
	// folder is path itself, or the folder of a single file.
	path, folder string
	objects      manifests
	isChart      bool
}

var definesKind = regexp.MustCompile(`(?m)^kind: *"?CustomResourceDefinition`)

// findCRDs returns the sources of the groups that a package lacks: a chart rather than a folder, and then the nearest.
func findCRDs(ctx context.Context, p *project.Project, location, kubernetes string, lacking []string) (paths []string, found manifests) {
	if len(lacking) == 0 {
		return nil, nil
	}
	sources := crdSources(ctx, p, location, kubernetes)
	rank := func(source crdSource) int {
		way, _ := filepath.Rel(location, source.path) // both are absolute
		distance := strings.Count(way, "/")
		if !source.isChart {
			distance += 100
		}
		return distance
	}
	slices.SortStableFunc(sources, func(a, b crdSource) int { return cmp.Compare(rank(a), rank(b)) })
	// takenFrom has the folder that each group was found in, and isTaken the names of the CRDs.
	takenFrom, isTaken := map[string]string{}, map[string]bool{}
	for _, source := range sources {
		// A group may be spread over the single files of a folder.
		isWanted := func(crd *unstructured.Unstructured) bool {
			group := inventory.DefinitionOf(crd).Resource.Group
			folder, isFound := takenFrom[group]
			return slices.Contains(lacking, group) && !isTaken[crd.GetName()] && (!isFound || folder == source.folder)
		}
		crds := source.objects.ofKind("CustomResourceDefinition")
		if !slices.ContainsFunc(crds, isWanted) {
			continue
		}
		paths, found = append(paths, source.path), append(found, source.objects...)
		for _, crd := range crds {
			group := inventory.DefinitionOf(crd).Resource.Group
			takenFrom[group], isTaken[crd.GetName()] = source.folder, true
		}
	}
	return paths, found
}

var (
	anyName      = regexp.MustCompile(``)
	manifestName = regexp.MustCompile(`(?i)\.(ya?ml|json)$`)
)

// crdSources reads a chart or a folder as a whole only if that meets nothing which git ignores.
func crdSources(ctx context.Context, p *project.Project, location, kubernetes string) (sources []crdSource) {
	// isTaken has the folders that were tried as a whole.
	isTaken := map[string]bool{}
	for _, file := range p.Files {
		dir, name := filepath.Dir(file), p.Relative(file)
		if ctx.Err() != nil || isTaken[dir] || !yamlName.MatchString(file) || ofTests.MatchString(name) || strings.HasPrefix(file, location+"/") {
			continue
		}
		if filepath.Base(file) == "Chart.yaml" && strings.Contains(strings.ToLower(name), "crd") && !p.IgnoresSome(dir, anyName) {
			rendered, _ := helm.Render(ctx, dir, "", kubernetes) // one that does not render offers nothing
			sources = append(sources, crdSource{path: dir, folder: dir, objects: rendered, isChart: true})
			continue
		}
		if !definesKind.Match(startOfFile(file)) {
			continue
		}
		source := crdSource{path: dir, folder: dir}
		if _, wasTried := isTaken[dir]; !wasTried && !p.IgnoresSome(dir, manifestName) {
			source.objects, _ = yamlfile.Objects([]string{dir}) // there are none if a file is no manifest
		}
		isTaken[dir] = len(source.objects) > 0 && source.objects.areAllCRDs()
		if !isTaken[dir] {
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
