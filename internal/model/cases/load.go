package cases

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/host/spelling"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/yamlfile"
)

// MaxCases is the limit for one scenario.
const MaxCases = 10_000

// Load reads the cases in files, and in folders at any depth.
func Load(paths []string) ([]*Case, error) { return load(paths, "case", casesOf) }

// load fails for a path from which read makes no case. what names the manifests that it takes.
func load(paths []string, what string, read func(yamlfile.Manifest) ([]*Case, error)) (loaded []*Case, err error) {
	for _, path := range paths {
		before := len(loaded)
		err := yamlfile.EachManifest(path, func(manifest yamlfile.Manifest) error {
			found, err := read(manifest)
			loaded = append(loaded, found...)
			if len(loaded) > MaxCases {
				return manifest.Errorf("more than the limit of %d cases", MaxCases)
			}
			return err
		})
		if err != nil {
			return nil, err
		} else if len(loaded) == before {
			return nil, fmt.Errorf("%s holds no %s", path, what)
		}
	}
	return loaded, linkUpdates(loaded)
}

// casesOf takes a ClusterServiceVersion for its examples, and any other manifest for itself.
func casesOf(manifest yamlfile.Manifest) (found []*Case, err error) {
	object, err := manifest.Sample()
	if err != nil {
		return nil, err
	}
	all, place := []*unstructured.Unstructured{object}, manifest.Document
	if object.GetKind() == "ClusterServiceVersion" {
		place = manifest.At("metadata", "annotations", "alm-examples")
		if all, err = Examples(object); err != nil {
			return nil, place.Errorf("%w", err)
		}
	}
	for _, object := range all {
		forgetCluster(object)
		parsed, err := parse(object, place)
		if err != nil {
			return nil, err
		}
		found = append(found, parsed)
	}
	return found, nil
}

// forgetCluster keeps the status of a case that goes to that subresource.
func forgetCluster(object *unstructured.Unstructured) {
	status, hasStatus := object.Object["status"]
	subresource, _, _ := unstructured.NestedString(object.Object, "metadata", "annotations", prefix+"subresource")
	objects.ForgetCluster(object)
	if hasStatus && strings.TrimSpace(subresource) == "status" {
		object.Object["status"] = status
	}
}

// Examples returns the sample objects of a ClusterServiceVersion.
func Examples(csv *unstructured.Unstructured) (examples []*unstructured.Unstructured, err error) {
	if err := json.Unmarshal([]byte(cmp.Or(csv.GetAnnotations()["alm-examples"], "[]")), &examples); err != nil {
		return nil, fmt.Errorf("alm-examples is not a JSON list of objects: %w", err)
	}
	return slices.DeleteFunc(examples, func(example *unstructured.Unstructured) bool { return example == nil }), nil
}

func linkUpdates(loaded []*Case) error {
	bases := map[string][]*Case{}
	for _, c := range loaded {
		if c.updateOf == "" && !c.Deletes && c.Expect == Accepted {
			bases[c.String()] = append(bases[c.String()], c)
		}
	}
	for _, c := range loaded {
		if c.updateOf == "" {
			continue
		}
		name := c.updateOf
		if !strings.Contains(name, "/") {
			name = c.Object.GetKind() + "/" + name
		}
		switch found := bases[name]; len(found) {
		case 0:
			return fmt.Errorf("%s: %w", c.Position, spelling.Unknown("accepted case", name, slices.Sorted(maps.Keys(bases))))
		case 1:
			c.Base, c.Namespace, c.NamespaceLabels = found[0], found[0].Namespace, found[0].NamespaceLabels
			if c.Subresource == "" && c.Base.Object.GetKind() != c.Object.GetKind() {
				return fmt.Errorf("%s: %s is of another kind than its base %s, so it needs %ssubresource", c.Position, c, c.Base, prefix)
			}
		default:
			return fmt.Errorf("%s: two cases are named %s, at %s and %s", c.Position, name, found[0].Position, found[1].Position)
		}
	}
	return nil
}

// SplitSamples takes out the cases of which nothing is said: they have no annotation of ours, and are no other's base.
func SplitSamples(all []*Case) (stated, samples []*Case) {
	isBase := map[*Case]bool{}
	for _, c := range all {
		isBase[c.Base] = true
	}
	isStated := func(c *Case) bool { return c.isAnnotated || isBase[c] }
	return lists.Where(all, isStated), lists.Where(all, func(c *Case) bool { return !isStated(c) })
}
