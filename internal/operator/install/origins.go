package install

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// Origin is where an object is written. Line is 0 if it is not known, as in a template.
type Origin struct {
	File string
	Line int
	// InCRDFolder is set for a file in a chart's crds folder, which no upgrade applies.
	InCRDFolder bool
	// MayChange is set for a template that can tell an upgrade from an install, as with lookup.
	MayChange bool
}

// Origins holds them by kind and name, which a patch seldom changes.
type Origins map[string]Origin

func originKey(object *unstructured.Unstructured) string {
	return object.GetKind() + "/" + object.GetName()
}

// Add notes an object's.
func (o Origins) Add(object *unstructured.Unstructured, origin Origin) { o[originKey(object)] = origin }

// Of returns an object's, or the zero value.
func (o Origins) Of(object *unstructured.Unstructured) Origin { return o[originKey(object)] }

// Traceable is a Path that can say where its objects are written, relative to the package's folder.
// That may take another render.
type Traceable interface {
	Origins() (Origins, error)
}
