package generate

import (
	"slices"
	"strings"
)

// MakeRoom lists edits that may get an object past a complaint while it keeps the field that was just set, the likeliest
// first. The field may need another value, or another field, or may exclude one that the object has.
func MakeRoom(root *Schema, object map[string]any, kept Path, complaint string, words *Words) []Edit {
	r := newRepairer(root, object, complaint, words)
	paths := root.PathsIn(complaint)
	named := slices.Concat(paths, r.nearest(kept, r.fieldsNamed()))

	// Each field that the complaint names gets one try before any gets a second.
	var first, later []Edit
	for _, path := range named {
		value, present := path.Get(object)
		settings := r.settings(path)
		switch {
		case len(settings) == 0:
		case !present:
			first, later = append(first, r.withNamedField(path, settings[0])), append(later, settings[1:]...)
		case !kept.Touches(path) && root.isOptional(path):
			first = append(first, Edit{Path: path, Change: Removes})
		case len(steps(value)) == 0 || root.at(path).Items != nil:
			later = append(later, settings...)
		}
	}
	later = slices.Concat(r.revalued(kept), later)
	const soon = 3
	soonest, rest := later[:min(len(later), soon)], later[min(len(later), soon):]
	edits := slices.Concat(first, soonest, r.tagging(), r.fillings(append(paths, kept)), r.evictions(kept), rest)
	if isTag := slices.ContainsFunc(keyMaps(object), kept.Within); isTag {
		edits = append(r.tagging(), edits...)
	}
	return slices.DeleteFunc(r.distinct(edits), func(edit Edit) bool {
		_, isKept := kept.Get(edit.Apply(object))
		return !isKept
	})
}

// withNamedField gives an object that an edit adds the first of its fields that the complaint names, if it would be empty.
func (r repairer) withNamedField(path Path, edit Edit) Edit {
	own := r.root.at(path)
	if value, _ := path.Get(edit.Apply(r.object)); !isZero(value) {
		return edit
	}
	for _, name := range own.names() {
		if r.words[strings.ToLower(name)] {
			return r.setting(path.Child(name), own.Properties[name].smallest(name, 0))
		}
	}
	return edit
}

// nearest puts those paths first that share most steps with another.
func (r repairer) nearest(to Path, paths []Path) []Path {
	shared := func(path Path) (steps int) {
		for steps < min(len(path), len(to)) && path[steps] == to[steps] {
			steps++
		}
		return steps
	}
	// Among equals, the order is the complaint's.
	lower := strings.ToLower(r.complaint)
	place := func(path Path) int { return strings.Index(lower, strings.ToLower(path.name())) }
	slices.SortStableFunc(paths, func(a, b Path) int { return place(a) - place(b) })
	slices.SortStableFunc(paths, func(a, b Path) int { return shared(b) - shared(a) })
	return paths
}

// revalued gives a plain field other values, since a complaint need not name it.
func (r repairer) revalued(path Path) []Edit {
	if own := r.root.at(path); own == nil || own.Type == "object" || own.Type == "boolean" {
		return nil
	}
	return r.settings(path)
}

// fillings add each field that is missing just below some paths, since a handler often takes an empty object for none.
func (r repairer) fillings(paths []Path) (edits []Edit) {
	for _, path := range slices.Backward(paths) {
		own := r.root.at(path)
		if own != nil && own.Items != nil {
			path, own = path.Child(0), own.Items
		}
		if own == nil || len(path) < 2 {
			continue
		}
		for _, name := range own.names() {
			if _, present := path.Child(name).Get(r.object); !present {
				edits = append(edits, r.setting(path.Child(name), own.Properties[name].smallest(name, 0)))
			}
		}
	}
	return edits
}

// evictions take out each field beside another, since a schema's oneOf does not say which is in the way.
func (r repairer) evictions(kept Path) (edits []Edit) {
	above := kept[:len(kept)-1]
	value, _ := above.Get(r.object)
	for _, step := range steps(value) {
		if path := above.Child(step); len(above) > 0 && isVaried(path) && r.root.isOptional(path) {
			edits = append(edits, Edit{Path: path, Change: Removes})
		}
	}
	return edits
}
