package scaffold

import (
	_ "embed"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/pkg/scenario"
)

//go:embed scenario.yaml.tmpl
var scenarioTemplate string

var plainScalar = regexp.MustCompile(`^(\.{0,2}/|[A-Za-z][\w.-]*[-./=])[\w./:@=-]*\w$|^[a-z]{6,}$`)

// text keeps a name from the package text, in a value and in a comment.
func text(value string) string {
	if plainScalar.MatchString(value) {
		return value
	}
	return strconv.Quote(value)
}

func list(values []string) string { return strings.Join(lists.Map(values, text), ", ") }

// comment keeps a remark on its line.
func comment(remark string) string {
	return "# " + strings.Map(func(character rune) rune {
		if !unicode.IsPrint(character) {
			return ' '
		}
		return character
	}, remark)
}

// print writes paths from the folder here, or whole if that is empty.
func (d *draft) print(out io.Writer, here string) error {
	path := func(file string) string {
		relative, err := filepath.Rel(here, file)
		switch {
		case err != nil, !filepath.IsAbs(file):
			return text(file)
		case filepath.IsLocal(relative) && relative != ".":
			return text("./" + relative)
		}
		return text(relative)
	}
	page, err := template.New("").Funcs(template.FuncMap{
		"text": text, "list": list, "comment": comment, "path": path, "dir": filepath.Dir,
		"revision": func() int { return scenario.NewestRevision },
		"isSet":    func(values []string) bool { return values != nil },
		"keys":     func(values map[string]string) []string { return slices.Sorted(maps.Keys(values)) },
	}).Parse(scenarioTemplate)
	if err != nil {
		return err
	}
	return page.Execute(out, d)
}
