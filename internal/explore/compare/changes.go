package compare

import (
	"maps"
	"reflect"
	"slices"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/generate"
)

// varies takes the place of a value that differs between two calls to the same release.
type varies struct{}

// differ compares two objects value by value.
type differ struct {
	sameText func(was, now string) bool
}

// between lists the differences below a path. An item of a list has its index in the later object, unless it has gone.
func (d differ) between(path generate.Path, was, now any) (found []generate.Difference) {
	wasMap, wasIsMap := was.(map[string]any)
	nowMap, nowIsMap := now.(map[string]any)
	wasText, wasIsText := was.(string)
	nowText, nowIsText := now.(string)
	switch {
	case was == varies{}, now == varies{}, isEmpty(was) && isEmpty(now), reflect.DeepEqual(was, now):
	case wasIsText && nowIsText && d.sameText(wasText, nowText):
	case (wasIsMap || was == nil) && (nowIsMap || now == nil):
		for _, name := range lists.With(slices.Sorted(maps.Keys(wasMap)), slices.Sorted(maps.Keys(nowMap))...) {
			found = append(found, d.between(path.Child(name), wasMap[name], nowMap[name])...)
		}
	case isListOfObjects(was) && isListOfObjects(now):
		found = d.betweenItems(path, asList(was), asList(now))
	case len(asList(was)) > 0 && len(asList(was)) == len(asList(now)):
		for i, item := range asList(was) {
			found = append(found, d.between(path.Child(i), item, asList(now)[i])...)
		}
	default:
		found = []generate.Difference{{Path: path, Was: was, Now: now}}
	}
	return found
}

// betweenItems pairs the items that have the same name, and the others in their order.
func (d differ) betweenItems(path generate.Path, was, now []any) (found []generate.Difference) {
	partners := map[int]int{}
	isTaken := map[int]bool{}
	pairUp := func(fit func(a, b any) bool) {
		for i, item := range now {
			for j, other := range was {
				if _, isPaired := partners[i]; !isPaired && !isTaken[j] && fit(item, other) {
					partners[i], isTaken[j] = j, true
				}
			}
		}
	}
	pairUp(reflect.DeepEqual)
	pairUp(func(a, b any) bool { return nameOf(a) != "" && nameOf(a) == nameOf(b) })
	pairUp(func(any, any) bool { return true })
	for i, item := range now {
		if j, isPaired := partners[i]; isPaired {
			found = append(found, d.between(path.Child(i), was[j], item)...)
		} else if !isEmpty(item) {
			found = append(found, generate.Difference{Path: path.Child(i), Now: steady(item)})
		}
	}
	for j, item := range was {
		if !isTaken[j] && !isEmpty(item) {
			found = append(found, generate.Difference{Path: path.Child(j), Was: steady(item)})
		}
	}
	return found
}

func asList(value any) []any {
	items, _ := value.([]any)
	return items
}

func isListOfObjects(value any) bool {
	items, isList := value.([]any)
	return value == nil || isList && !slices.ContainsFunc(items, func(item any) bool {
		_, isObject := item.(map[string]any)
		return !isObject
	})
}

func nameOf(item any) string {
	name, _ := generate.Path{"name"}.Get(item)
	text, _ := name.(string)
	return text
}

// isEmpty holds for what a handler adds just by writing its Go types back, and for what only varies.
func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return isEmpty(slices.Collect(maps.Values(value)))
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !isEmpty(item) })
	}
	return value == nil || value == "" || value == varies{}
}

// steady returns a value without the parts that are empty or vary.
func steady(value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, field := range value {
			if !isEmpty(field) {
				kept[name] = steady(field)
			}
		}
		return kept
	case []any:
		return lists.Map(lists.Where(value, func(item any) bool { return item != varies{} }), steady)
	}
	return value
}

// commonPart returns the first of some values, with a mark wherever another differs from it.
func commonPart(values []any) any {
	first := values[0]
	below := func(step any) any {
		return commonPart(lists.Map(values, func(value any) any {
			child, _ := generate.Path{step}.Get(value)
			return child
		}))
	}
	isAlike := func(other any) bool {
		return reflect.TypeOf(other) == reflect.TypeOf(first) && len(asList(other)) == len(asList(first))
	}
	if len(lists.Where(values, isAlike)) < len(values) {
		return varies{}
	}
	switch first := first.(type) {
	case map[string]any:
		common := map[string]any{}
		for name := range first {
			common[name] = below(name)
		}
		return common
	case []any:
		common := make([]any, len(first))
		for i := range first {
			common[i] = below(i)
		}
		return common
	}
	if slices.ContainsFunc(values, func(other any) bool { return other != first }) {
		return varies{}
	}
	return first
}
