package generate

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hookproof/hookproof/internal/host/lists"
)

// Difference is a value that one object has, and another lacks or has otherwise.
type Difference struct {
	Path Path
	// Now is nil for a value that is gone.
	Was, Now any
}

func (d Difference) String() string {
	switch {
	case d.Now == nil:
		return fmt.Sprintf("%s is gone, and was %s", d.Path, Brief(d.Was))
	case d.Was == nil:
		return fmt.Sprintf("%s is new, and is %s", d.Path, Brief(d.Now))
	}
	return fmt.Sprintf("%s is %s, and was %s", d.Path, Brief(d.Now), Brief(d.Was))
}

// Find returns the first difference at a field, or nil.
func Find(differences []Difference, field Path) *Difference {
	for i, difference := range differences {
		if difference.Path.Field() == field.Field() {
			return &differences[i]
		}
	}
	return nil
}

// Beyond returns the losses of an object that others of the same object do not cover. A whole list that is gone covers each of its items.
func Beyond(losses, others []Difference) []Difference {
	return slices.DeleteFunc(slices.Clone(losses), func(loss Difference) bool {
		return slices.ContainsFunc(others, func(other Difference) bool { return loss.Path.Within(other.Path) })
	})
}

// Content leaves out of an object what the API server writes, and its name.
func Content(object map[string]any) map[string]any {
	content := Path{"status"}.Without(Path{"apiVersion"}.Without(Path{"metadata"}.Without(object)))
	for _, name := range metadata.names() {
		path := Path{"metadata", name}
		if value, found := path.Get(object); found {
			content = path.With(content, value)
		}
	}
	return content
}

// Lost lists the values of one object that are gone from another. A changed value is no loss, nor is a zero value.
func Lost(before, after map[string]any) []Difference {
	return comparison{}.between(nil, Content(before), Content(after))
}

// Altered is Lost, and also lists the values that have changed by more than their spelling.
func Altered(before, after map[string]any) []Difference {
	return comparison{countsChanges: true}.between(nil, Content(before), Content(after))
}

// LostInConversion is Altered, less the values that have only moved to a new field beside their old one.
func LostInConversion(before, after map[string]any) []Difference {
	changes := Changes(before, after)
	return slices.DeleteFunc(Altered(before, after), func(loss Difference) bool {
		var arrived []any
		for _, change := range changes {
			if isNew := change.Was == nil; isNew && change.Path.Within(loss.Path[:len(loss.Path)-1]) {
				arrived = append(arrived, plainValues(change.Now)...)
			}
		}
		isGone := func(value any) bool {
			_, isFlag := value.(bool) // any default may be true
			return isFlag || !slices.ContainsFunc(arrived, func(other any) bool { return sameMeaning(value, other) })
		}
		return loss.Now == nil && !slices.ContainsFunc(plainValues(loss.Was), isGone)
	})
}

// plainValues lists those at any depth that are not zero.
func plainValues(value any) (values []any) {
	if len(steps(value)) == 0 && !isZero(value) {
		return []any{value}
	}
	for _, step := range steps(value) {
		below, _ := Path{step}.Get(value)
		values = append(values, plainValues(below)...)
	}
	return values
}

type comparison struct{ countsChanges bool }

func (c comparison) between(path Path, was, now any) (differences []Difference) {
	if same(was, now) || isZero(was) {
		return nil
	}
	_, wasMap := was.(map[string]any)
	wasList, isList := was.([]any)
	switch {
	// The spec and the metadata are named field by field.
	case now == nil && (!wasMap || len(path) > 1):
		return []Difference{{Path: path, Was: was}}
	case wasMap:
		for _, step := range steps(was) {
			wasBelow, _ := Path{step}.Get(was)
			nowBelow, _ := Path{step}.Get(now)
			differences = append(differences, c.between(path.Child(step), wasBelow, nowBelow)...)
		}
	case isList:
		nowList, _ := now.([]any)
		for index, item := range wasList {
			if !c.countsChanges && isDropped(item, wasList, nowList) {
				differences = append(differences, Difference{Path: path.Child(index), Was: item})
				continue
			}
			differences = append(differences, c.ofItem(path.Child(index), item, nowList)...)
		}
	case c.countsChanges && !sameMeaning(was, now):
		return []Difference{{Path: path, Was: was, Now: now}}
	}
	return differences
}

// isDropped reports whether a list has nothing left of a plain value. In one that has kept its length, the value has only changed.
func isDropped(item any, was, now []any) bool {
	if isContainer(item) || isZero(item) || len(was) == len(now) {
		return false
	}
	// Of a flag such as --level=1, the name is enough.
	name, _, _ := strings.Cut(strings.ToLower(fmt.Sprint(item)), "=")
	return !slices.ContainsFunc(now, func(other any) bool {
		return sameMeaning(item, other) || strings.Contains(strings.ToLower(fmt.Sprint(other)), name)
	})
}

// ofItem compares an item with the one that is most like it, since others may have been put before it.
func (c comparison) ofItem(path Path, item any, list []any) []Difference {
	if isZero(item) {
		return nil
	}
	best, matched := []Difference{{Path: path, Was: item}}, false
	for _, other := range list {
		if !c.mayBe(item, other) {
			continue
		}
		if differences := c.between(path, item, other); !matched || len(differences) < len(best) {
			best, matched = differences, true
		}
		if len(best) == 0 {
			break
		}
	}
	return best
}

// mayBe reports whether one item could have become another: it has kept its name or, with none, some value.
func (c comparison) mayBe(item, other any) bool {
	fields, isObject := item.(map[string]any)
	if !isObject {
		return !c.countsChanges || sameMeaning(item, other) || len(steps(item)) > 0
	}
	otherName, _ := Path{"name"}.Get(other)
	if name, isNamed := fields["name"].(string); isNamed && otherName != nil {
		return strings.Contains(strings.ToLower(fmt.Sprint(otherName)), strings.ToLower(name))
	}
	values, kept := 0, 0
	Path{}.Walk(fields, func(path Path, value any) bool {
		if len(steps(value)) == 0 && !isZero(value) {
			values++
			if now, _ := path.Get(other); sameMeaning(value, now) {
				kept++
			}
		}
		return true
	})
	return kept > 0 || values == 1
}

// isZero also holds for a map or a list of nothing but zero values.
func isZero(value any) bool {
	switch value := value.(type) {
	case nil:
		return true
	case map[string]any:
		return isZero(slices.Collect(maps.Values(value)))
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !isZero(item) })
	}
	return reflect.ValueOf(value).IsZero()
}

func same(a, b any) bool { return reflect.DeepEqual(a, b) }

var decimal = regexp.MustCompile(`^\d+(\.\d+)?$`)

// sameMeaning reports whether two plain values differ in no more than their spelling.
func sameMeaning(a, b any) bool {
	first, second := strings.TrimSpace(fmt.Sprint(a)), strings.TrimSpace(fmt.Sprint(b))
	parseTime := func(text string) (time.Time, error) { return time.Parse(time.RFC3339, text) }
	_, isText := a.(string)
	if isText && decimal.MatchString(first) && decimal.MatchString(second) {
		// With no unit it may be a version, and 1.10 is not 1.1. Only the spelling that a Quantity gives it is the same.
		quantity, err := resource.ParseQuantity(first)
		return first == second || err == nil && quantity.String() == second
	}
	return strings.EqualFold(first, second) ||
		equalAs(first, second, resource.ParseQuantity, resource.Quantity.Equal) ||
		equalAs(first, second, time.ParseDuration, func(a, b time.Duration) bool { return a == b }) ||
		equalAs(first, second, parseTime, func(a, b time.Time) bool { return a.Unix() == b.Unix() })
}

func equalAs[T any](a, b string, parse func(string) (T, error), equal func(T, T) bool) bool {
	first, firstErr := parse(a)
	second, secondErr := parse(b)
	return firstErr == nil && secondErr == nil && equal(first, second)
}

// Changes lists every place where two objects' contents differ, however little.
func Changes(before, after map[string]any) []Difference {
	return changes(nil, Content(before), Content(after))
}

func changes(path Path, was, now any) (differences []Difference) {
	if same(was, now) || isZero(was) && isZero(now) {
		return nil
	}
	_, isMap := was.(map[string]any)
	isAlike := reflect.TypeOf(was) == reflect.TypeOf(now) && (isMap || len(steps(was)) == len(steps(now)))
	if !isAlike || len(steps(was))+len(steps(now)) == 0 {
		return []Difference{{Path: path, Was: was, Now: now}}
	}
	for _, step := range lists.With(steps(was), steps(now)...) {
		wasBelow, _ := Path{step}.Get(was)
		nowBelow, _ := Path{step}.Get(now)
		differences = append(differences, changes(path.Child(step), wasBelow, nowBelow)...)
	}
	return differences
}
