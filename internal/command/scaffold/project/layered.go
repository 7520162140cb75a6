package project

import "sort"

// layered is a map that never changes: with returns a new one. A chain of such maps shares one
// history, so that a stage of a Dockerfile need not copy what it inherits. The zero value is empty.
type layered[T any] struct {
	history *history[T]
	// size is how many of the history's entries this map has.
	size int
}

type history[T any] struct {
	keys   []string
	values []T
	// places has the indexes of each key's entries.
	places map[string][]int
}

func (l layered[T]) get(key string) (value T, found bool) {
	if l.history == nil {
		return value, false
	}
	places := l.history.places[key]
	before := sort.SearchInts(places, l.size)
	if before == 0 {
		return value, false
	}
	return l.history.values[places[before-1]], true
}

func (l layered[T]) with(key string, value T) layered[T] {
	if l.history == nil || l.size < len(l.history.keys) {
		// Another map has gone on from here, so this one needs a history of its own.
		branch := &history[T]{places: map[string][]int{}}
		for i := range l.size {
			branch.add(l.history.keys[i], l.history.values[i])
		}
		l.history = branch
	}
	l.history.add(key, value)
	l.size++
	return l
}

func (h *history[T]) add(key string, value T) {
	h.places[key] = append(h.places[key], len(h.keys))
	h.keys = append(h.keys, key)
	h.values = append(h.values, value)
}

func (l layered[T]) all() map[string]T {
	all := map[string]T{}
	for i := range l.size {
		all[l.history.keys[i]] = l.history.values[i]
	}
	return all
}
