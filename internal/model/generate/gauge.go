package generate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Gauge gives one field of an object other sizes: a number its value, and a text or a list its length.
type Gauge struct {
	Path Path
	// Marks are the sizes to try first, in rising order. A limit lies between two that get different verdicts.
	Marks []int64

	object map[string]any
	value  func(size int64) any
}

// The sizes at which the search for a limit ends. It goes just past one that the schema names, up to stretch times as far.
const (
	longText = 1100
	longList = 40
	stretch  = 16
)

// past returns the largest size to try.
func past[T int | float64](limit *T, usual int64) int64 {
	if limit == nil || *limit < T(usual) || *limit > T(usual*stretch) {
		return usual
	}
	return int64(*limit) + 1
}

// amount is a quantity, a duration or a percentage.
var amount = regexp.MustCompile(`^(\d{1,6})([A-Za-z%]{0,2})$`)

// finerUnits let a limit be found that lies between two whole amounts.
var finerUnits = map[string]struct {
	unit   string
	factor int64
}{"Gi": {"Mi", 1024}, "h": {"s", 3600}}

// GaugeOf returns nil for a field that has no size, or whose values the schema lists.
func GaugeOf(root *Schema, object map[string]any, path Path) *Gauge {
	value, _ := path.Get(object)
	own := root.at(path).describing(value)
	if len(own.Enum) > 0 || !isVaried(path) && !slices.Equal(path, namePath) {
		return nil
	}
	g := &Gauge{Path: path, object: object}
	switch value := value.(type) {
	case int64:
		g.Marks, g.value = []int64{-Large, 0, 1, value, past(own.Maximum, Large)}, func(size int64) any { return size }
	case []any:
		if len(value) > 0 {
			g.measureList(own, value)
		}
	case string:
		// A longer address would lead somewhere else.
		if match := amount.FindStringSubmatch(value); match != nil {
			g.measureAmount(match[1], match[2])
		} else if formats[own.Format] == "" && !placeName.MatchString(path.name()) && !address.MatchString(value) && !strings.HasSuffix(value, ".invalid") {
			g.measureText(value, past(own.MaxLength, longText))
		}
	}
	if g.value == nil {
		return nil
	}
	slices.Sort(g.Marks)
	g.Marks = slices.Compact(g.Marks)
	return g
}

func (g *Gauge) measureAmount(digits, unit string) {
	present, _ := strconv.ParseInt(digits, 10, 64) // it has six digits at most
	largest := int64(Large)
	if finer, isCoarse := finerUnits[unit]; isCoarse {
		unit, present, largest = finer.unit, present*finer.factor, largest*finer.factor
	}
	g.Marks = []int64{0, 1, present, largest}
	g.value = func(size int64) any { return strconv.FormatInt(size, 10) + unit }
}

func (g *Gauge) measureText(text string, longest int64) {
	letters := []rune(text + strings.Repeat("a", int(longest)))
	g.Marks = []int64{1, int64(len(letters)) - longest, longest}
	g.value = func(size int64) any { return string(letters[:size]) }
}

func (g *Gauge) measureList(list *Schema, items []any) {
	g.Marks = []int64{1, int64(len(items)), past(list.MaxItems, longList)}
	g.value = func(size int64) any {
		longer := slices.Clip(items)
		for int64(len(longer)) < size {
			longer = append(longer, list.another(items[0], len(longer)))
		}
		return longer[:size:size]
	}
}

// At returns the object with the field at a size.
func (g *Gauge) At(size int64) map[string]any { return g.Path.With(g.object, g.value(size)) }
