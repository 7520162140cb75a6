package vary

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// differences names the places at which two renders differ. Objects are paired by their order.
func differences(a, b []*unstructured.Unstructured) sets.Set[string] {
	found := sets.New[string]()
	if len(a) != len(b) {
		return found.Insert("the number of objects")
	}
	for i := range a {
		addDifferences(found, fmt.Sprint(i), a[i].Object, b[i].Object)
	}
	return found
}

func addDifferences(found sets.Set[string], place string, a, b any) {
	if reflect.DeepEqual(a, b) {
		return
	}
	tableA, isTableA := a.(map[string]any)
	tableB, isTableB := b.(map[string]any)
	listA, _ := a.([]any)
	listB, _ := b.([]any)
	switch {
	case isTableA && isTableB:
		for key := range sets.KeySet(tableA).Union(sets.KeySet(tableB)) {
			addDifferences(found, place+"."+key, tableA[key], tableB[key])
		}
	case len(listA) > 0 && len(listA) == len(listB):
		for i := range listA {
			addDifferences(found, fmt.Sprint(place, ".", i), listA[i], listB[i])
		}
	default:
		found.Insert(place)
	}
}
