package generate

// Merge returns an object with all that either has. Where they disagree, the first holds.
func Merge(first, second map[string]any) map[string]any {
	merged := first
	Path{}.Walk(second, func(path Path, value any) bool {
		_, present := path.Get(merged)
		above, _ := path[:len(path)-1].Get(merged)
		if !present && isContainer(above) {
			merged = path.With(merged, value)
		}
		return present
	})
	return merged
}

func isContainer(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

// Replay makes edits of one object again on another. What the other has below an added field stays.
func Replay(object map[string]any, edits []Edit) map[string]any {
	for _, edit := range edits {
		if present, _ := edit.Path.Get(object); edit.Change == Adds && isContainer(present) {
			object = Merge(object, edit.Apply(object))
		} else {
			object = edit.Apply(object)
		}
	}
	return object
}
