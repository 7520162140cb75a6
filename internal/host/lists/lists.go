// Package lists has what the standard package slices lacks. A result with no item is nil.
package lists

import "slices"

// Where returns the items that match.
func Where[S ~[]T, T any](list S, matches func(T) bool) (kept S) {
	for _, item := range list {
		if matches(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// First returns the first item that matches, or the zero value.
func First[T any](list []T, matches func(T) bool) (found T) {
	if index := slices.IndexFunc(list, matches); index >= 0 {
		return list[index]
	}
	return found
}

// Count returns how many items match.
func Count[T any](list []T, matches func(T) bool) int { return len(Where(list, matches)) }

// Map returns what a function makes of each item.
func Map[T, U any](list []T, of func(T) U) (made []U) {
	for _, item := range list {
		made = append(made, of(item))
	}
	return made
}

// Gather joins the lists that a function makes of the items.
func Gather[S ~[]U, T, U any](list []T, of func(T) S) S { return slices.Concat(Map(list, of)...) }

// With appends the items that a list lacks, each once.
func With[S ~[]T, T comparable](list S, items ...T) S {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
