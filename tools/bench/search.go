package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/command/fuzz"
	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/host/artifact"
)

const (
	minimalScenario = "tools/bench/minimal/hookproof.yaml"
	rulesFolder     = "reference-operator/internal/validation"
)

// measureSearch starts from no corpus, and prints a table.
func measureSearch(ctx context.Context, binary string, options suite.Options, length time.Duration) error {
	places, err := placesThatDeny(rulesFolder)
	if err != nil {
		return err
	}
	corpus, err := os.MkdirTemp("", "hookproof-corpus-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(corpus) }() // the figures stand without that
	cmd := exec.CommandContext(ctx, binary, "fuzz", minimalScenario, "--time", length.String(), "--corpus", corpus, "--k8s", options.Kubernetes, "--artifacts", options.Artifacts)
	cmd.Stdout = os.Stdout
	peakMB, err := runMeasured(cmd)
	if err != nil {
		return err
	}
	dir := filepath.Join(options.Artifacts, "minimal", "fuzz")
	var figures fuzz.Figures
	text, err := os.ReadFile(filepath.Join(dir, artifact.Figures))
	if err := cmp.Or(err, json.Unmarshal(text, &figures)); err != nil {
		return err
	}
	byRun, runErr := notReached(places, filepath.Join(dir, artifact.RunProfile))
	bySearch, searchErr := notReached(places, filepath.Join(dir, artifact.Profile))
	if err := cmp.Or(runErr, searchErr); err != nil {
		return err
	}
	fmt.Printf("\n| on the reference operator, from one minimal sample of each kind | measured |\n|---|---|\n")
	if compared := float64(figures.Compared); compared > 0 {
		fmt.Printf("| objects a second by the line, and through the API server, for the same %d objects | %.0f and %.0f: %.1f times |\n",
			figures.Compared, compared/figures.LineSeconds, compared/figures.APIServerSeconds, figures.APIServerSeconds/figures.LineSeconds)
	}
	fmt.Printf("| new objects a second, over the whole search | %.0f |\n", float64(figures.Objects)/figures.Seconds)
	fmt.Printf("| places that deny, reached by `run` | %d of %d |\n", len(places)-len(byRun), len(places))
	fmt.Printf("| the same by `fuzz` in %s | %d of %d |\n", length, len(places)-len(bySearch), len(places))
	fmt.Printf("| peak memory | %.0f MB |\n\n", peakMB)
	fmt.Printf("Not reached by `run`: %s\nNot reached by `fuzz`: %s\n", cmp.Or(strings.Join(byRun, ", "), "none"), cmp.Or(strings.Join(bySearch, ", "), "none"))
	return nil
}

// placesThatDeny lists the calls that make a field.Error.
func placesThatDeny(dir string) (places []token.Position, err error) {
	notErrors := []string{"NewPath", "Root", "ToPath", "WithPath"}
	files, _ := filepath.Glob(filepath.Join(dir, "*.go")) // the pattern is sound
	positions := token.NewFileSet()
	for _, name := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(positions, name, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for node := range ast.Preorder(file) {
			call, isCall := node.(*ast.CallExpr)
			if !isCall {
				continue
			}
			if called, isSelector := call.Fun.(*ast.SelectorExpr); isSelector && fmt.Sprint(called.X) == "field" && !slices.Contains(notErrors, called.Sel.Name) {
				places = append(places, positions.Position(call.Pos()))
			}
		}
	}
	if len(places) == 0 {
		return nil, fmt.Errorf("%s has no place that denies; run this from the top of the repository", dir)
	}
	return places, nil
}

// notReached names the places that lie in no block which a profile has as reached.
func notReached(places []token.Position, profile string) (names []string, err error) {
	text, err := os.ReadFile(profile)
	if err != nil {
		return nil, err
	}
	left := slices.Clone(places)
	for line := range strings.Lines(string(text)) {
		file, numbers, _ := strings.Cut(line, ":")
		var from, to [2]int
		var statements, count int
		if _, err := fmt.Sscanf(numbers, "%d.%d,%d.%d %d %d", &from[0], &from[1], &to[0], &to[1], &statements, &count); err != nil || count == 0 {
			continue // the first line has only the mode
		}
		left = slices.DeleteFunc(left, func(place token.Position) bool {
			at := []int{place.Line, place.Column}
			return strings.HasSuffix(file, "/"+place.Filename) && slices.Compare(from[:], at) <= 0 && slices.Compare(at, to[:]) < 0
		})
	}
	for _, place := range left {
		names = append(names, fmt.Sprintf("%s:%d", filepath.Base(place.Filename), place.Line))
	}
	return names, nil
}
