package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/template"
)

//go:embed page.md.tmpl
var page string

// writePage writes docs/defects.md.
func writePage(out io.Writer) error {
	defects, defectsErr := readExpectations("fixtures/defects")
	variants, variantsErr := readExpectations("fixtures/variants")
	if err := errors.Join(defectsErr, variantsErr); err != nil {
		return err
	}
	helpers := template.FuncMap{
		"ids":     asCode,
		"keys":    func(checks map[string]string) string { return asCode(slices.Sorted(maps.Keys(checks))) },
		"numbers": func(kinds []int) string { return strings.ReplaceAll(strings.Trim(fmt.Sprint(kinds), "[]"), " ", ", ") },
	}
	return template.Must(template.New("").Funcs(helpers).Parse(page)).Execute(out, map[string][]expectation{"Defects": defects, "Variants": variants})
}

func asCode(ids []string) string {
	if len(ids) == 0 {
		return ""
	}
	return "`" + strings.Join(ids, "`, `") + "`"
}
