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
