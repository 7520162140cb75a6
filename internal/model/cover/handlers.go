package cover

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
)

// Code is a list of blocks, in the order of the source.
type Code []Block

// generatedFile has the names that Kubernetes' generators and protoc give.
var generatedFile = regexp.MustCompile(`^zz_|\.pb\.go$`)

// Handlers picks the handlers' code: each function that a review ran, and each function in the same
// files that never ran at all. It leaves out generated files, and the statements that ran only for
// something else, such as the start or a controller.
func Handlers(all, ran, reached Set) (code Code) {
	type function struct{ file, name string }
	files, entered, busy := map[string]bool{}, map[function]bool{}, map[function]bool{}
	for block := range reached {
		files[block.File] = !generatedFile.MatchString(path.Base(block.File))
		entered[function{block.File, block.Function}] = true
	}
	for block := range ran {
		busy[function{block.File, block.Function}] = true
	}
	for block := range all {
		own := function{block.File, block.Function}
		isWaiting := !ran[block] && (entered[own] || !busy[own])
		if files[block.File] && block.Statements > 0 && (reached[block] || isWaiting) {
			code = append(code, block)
		}
	}
	slices.SortFunc(code, func(a, b Block) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.StartLine-b.StartLine, a.StartColumn-b.StartColumn)
	})
	return code
}

// Statements counts all of the code's, and those in a set.
func (c Code) Statements(set Set) (in, all int) {
	for _, block := range c {
		all += block.Statements
		if set[block] {
			in += block.Statements
		}
	}
	return in, all
}

// Profile writes the code as `go tool cover` reads it.
func (c Code) Profile(reached Set) []byte {
	text := []byte("mode: set\n")
	for _, b := range c {
		count := 0
		if reached[b] {
			count = 1
		}
		text = fmt.Appendf(text, "%s:%d.%d,%d.%d %d %d\n", b.File, b.StartLine, b.StartColumn, b.EndLine, b.EndColumn, b.Statements, count)
	}
	return text
}

// Gap is a range of lines that nothing reached.
type Gap struct {
	File     string
	From, To int
}

// Gaps lists the lines of the blocks that were not reached, and joins those that touch.
func (c Code) Gaps(reached Set) (gaps []Gap) {
	for i, block := range c {
		switch {
		case reached[block]:
		case i > 0 && !reached[c[i-1]] && c[i-1].File == block.File && block.StartLine <= gaps[len(gaps)-1].To+1:
			gaps[len(gaps)-1].To = max(gaps[len(gaps)-1].To, block.EndLine)
		default:
			gaps = append(gaps, Gap{block.File, block.StartLine, block.EndLine})
		}
	}
	return gaps
}
