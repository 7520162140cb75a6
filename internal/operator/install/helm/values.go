package helm

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/walk"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// IsChart reports whether a path is a chart's folder.
func IsChart(dir string) bool { return walk.Exists(filepath.Join(dir, "Chart.yaml")) }

// Render returns what a chart ships with its defaults, less its hooks.
func Render(ctx context.Context, dir, namespace, kubernetes string) ([]*unstructured.Unstructured, error) {
	spec := scenario.Install{Helm: &scenario.Helm{Chart: dir}, Namespace: namespace}
	rendering, err := New(ctx, &scenario.Scenario{Release: scenario.Release{Install: spec}}, install.Setting{Edits: &install.Edits{}, Kubernetes: kubernetes})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	shipped, err := rendering.Objects()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return slices.DeleteFunc(shipped, func(object *unstructured.Unstructured) bool {
		return object.GetAnnotations()[install.HookAnnotation] != ""
	}), nil
}

// Defaults lists the names of a chart's values, as for `helm --set`, whose defaults are wanted. It is empty for another path.
func Defaults(of install.Path, wanted func(name string, value any) bool) (names []string) {
	if p, isChart := of.(*path); isChart {
		eachValue("", p.current.chart.Values, func(name string, value any, isTable bool) {
			if !isTable && wanted(name, value) {
				names = append(names, name)
			}
		})
	}
	return names
}

// eachValue visits a chart's values and their tables in order, under their names for `helm --set`.
func eachValue(prefix string, values map[string]any, visit func(name string, value any, isTable bool)) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name := prefix + strings.ReplaceAll(key, ".", `\.`)
		nested, isTable := values[key].(map[string]any)
		visit(name, values[key], isTable)
		eachValue(name+".", nested, visit)
	}
}

var (
	// A template requires a value with the message first, or through a pipe.
	requirements = regexp.MustCompile(`required\s+"((?:[^"\\]|\\.)+)"\s+\(?\$?\.Values\.([\w.]+)|\.Values\.([\w.]+)\s*\|\s*required\s+"((?:[^"\\]|\\.)+)"`)
	// The schema's validator words a missing value, or an empty one, in these ways.
	missingBySchema = regexp.MustCompile(`at '([^']*)': (?:missing propert(?:y|ies) '([^']+)'|minLength: got 0)`)
)

// Required returns the value for want of which a chart did not render, or nothing.
func Required(of install.Path, failure error) string {
	p, isChart := of.(*path)
	if !isChart {
		return ""
	}
	failure = redact.Original(failure) // the chart's own message may hold a word that was struck out
	if match := missingBySchema.FindStringSubmatch(failure.Error()); match != nil {
		return strings.Trim(strings.ReplaceAll(match[1], "/", ".")+"."+match[2], ".")
	}
	return requiredIn(p.current.chart, failure.Error())
}

func requiredIn(c *chart.Chart, failure string) string {
	for _, template := range c.Templates {
		for _, match := range requirements.FindAllStringSubmatch(string(template.Data), -1) {
			if message := strings.ReplaceAll(match[1]+match[4], `\"`, `"`); strings.HasSuffix(failure, "): "+message) {
				return match[2] + match[3]
			}
		}
	}
	for _, dependency := range c.Dependencies() {
		if name := requiredIn(dependency, failure); strings.HasPrefix(name, "global.") {
			return name
		} else if name != "" {
			return dependency.Name() + "." + name
		}
	}
	return ""
}
