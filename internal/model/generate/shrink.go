package generate

import "slices"

// Shrink returns the smallest part of an object that still shows something, within a number of tries.
// around is the field that is thought to matter. shows is the API server's word on a candidate.
func Shrink(root *Schema, object map[string]any, around Path, tries int, shows func(map[string]any) (bool, error)) (map[string]any, error) {
	try := func(candidate map[string]any) (bool, error) {
		if tries <= 0 || same(candidate, object) {
			return false, nil
		}
		tries--
		holds, err := shows(candidate)
		if holds && err == nil {
			object = candidate
		}
		return holds, err
	}
	// One bold try often leaves little to do, and is all that there is time for where each one crashes a pod.
	if _, err := try(stripped(root, object, around)); err != nil {
		return object, err
	}
	var shrinkBelow func(path Path) error
	shrinkBelow = func(path Path) error {
		value, _ := path.Get(object)
		// From the end, so that taking out a list's item moves none that is yet to be tried.
		for _, step := range slices.Backward(steps(value)) {
			below := path.Child(step)
			if isIdentity(below) {
				continue
			}
			gone := false
			var err error
			if root.isOptional(below) {
				gone, err = try(below.Without(object))
			}
			if !gone && err == nil {
				err = shrinkBelow(below)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	err := shrinkBelow(nil)
	return object, err
}

func isIdentity(path Path) bool {
	return slices.ContainsFunc([]Path{{"apiVersion"}, {"kind"}, namePath, generateNamePath}, path.Within)
}

func (s *Schema) isOptional(path Path) bool {
	name, _ := path[len(path)-1].(string)
	return !s.at(path[:len(path)-1]).requires(name) && !slices.Equal(path, Path{"metadata"})
}

// stripped has only the metadata, what the smallest object needs, and one field.
func stripped(root *Schema, object map[string]any, kept Path) map[string]any {
	result := object
	Path{}.Walk(object, func(path Path, _ any) bool {
		name, isField := path[len(path)-1].(string)
		parent := root.at(path[:len(path)-1])
		switch {
		case isIdentity(path), path[0] == "metadata", len(kept) > 0 && path.Within(kept):
			return false
		case !isField, kept.Within(path), parent.requires(name), parent != nil && parent.needs(name):
			return true
		}
		result = path.Without(result)
		return false
	})
	return result
}
