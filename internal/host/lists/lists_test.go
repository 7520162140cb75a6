package lists

import (
	"slices"
	"strings"
	"testing"
)

func TestResultsKeepTheirOrder(t *testing.T) {
	list := []string{"b c", "", "a b"}
	isSet := func(text string) bool { return text != "" }

	for name, test := range map[string]struct{ got, want []string }{
		"Where":  {Where(list, isSet), []string{"b c", "a b"}},
		"Map":    {Map(list, strings.ToUpper), []string{"B C", "", "A B"}},
		"Gather": {Gather(list, strings.Fields), []string{"b", "c", "a", "b"}},
		"With":   {With([]string{"b"}, "c", "b", "a", "c"), []string{"b", "c", "a"}},
	} {
		if !slices.Equal(test.got, test.want) {
			t.Errorf("%s gave %q, wanted %q", name, test.got, test.want)
		}
	}
	if first, count := First(list, isSet), Count(list, isSet); first != "b c" || count != 2 {
		t.Errorf("the first is %q of %d", first, count)
	}
}

func TestNoItemGivesTheZeroValue(t *testing.T) {
	never := func(string) bool { return false }
	if Where([]string{"a"}, never) != nil || Map([]string{}, strings.ToUpper) != nil || Gather([]string{""}, strings.Fields) != nil {
		t.Error("an empty result is not nil")
	}
	if first := First([]string{"a"}, never); first != "" {
		t.Errorf("found %q", first)
	}
}
