package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/pkg/report"
)

//go:embed seeds.yaml
var seedsFile []byte

// leastFound is how many of the seeds a comparison must find.
const leastFound = 18

// seed is one small change to the reference operator's source.
type seed struct {
	Name, File, Old, New string
	Change               report.Change
	Shows                string
}

func readSeeds() (batches [][]seed, err error) {
	err = yaml.UnmarshalStrict(seedsFile, &batches)
	return batches, err
}

// plant changes a copy of the repository.
func (s seed) plant(root string) error {
	path := filepath.Join(root, "reference-operator", "internal", s.File)
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if count := strings.Count(string(source), s.Old); count != 1 {
		return fmt.Errorf("the seed %q: %s has %q %d times, and must have it once", s.Name, s.File, s.Old, count)
	}
	return os.WriteFile(path, []byte(strings.Replace(string(source), s.Old, s.New, 1)), 0o600)
}

func (s seed) isShownBy(d report.Difference) bool {
	text := fmt.Sprint(d.Operation, d.Object, d.Earlier, d.Present, d.Fields)
	return d.Change == s.Change && regexp.MustCompile(s.Shows).MatchString(text)
}

// seededCopy copies what the minimal scenario needs from one repository into a folder, and plants the seeds there.
func seededCopy(from, to string, seeds []seed) (err error) {
	for _, folder := range []string{"reference-operator", filepath.Dir(minimalScenario)} {
		err = errors.Join(err, os.CopyFS(filepath.Join(to, folder), os.DirFS(filepath.Join(from, folder))))
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		content, readErr := os.ReadFile(filepath.Join(from, name))
		err = errors.Join(err, readErr, os.WriteFile(filepath.Join(to, name), content, 0o600))
	}
	for _, s := range seeds {
		err = errors.Join(err, s.plant(to))
	}
	return err
}

func diffSeeded(ctx context.Context, binary string, options suite.Options, seeds []seed) (*report.Diff, error) {
	root, err := os.MkdirTemp("", "hookproof-seeded-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(root) }() // the figures stand without that
	if err := seededCopy(".", root, seeds); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, binary, "diff", filepath.Join(root, minimalScenario), "--against", minimalScenario,
		"--output", "json", "--k8s", options.Kubernetes, "--artifacts", options.Artifacts)
	cmd.Stderr = os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it deletes its clusters
	text, runErr := cmd.Output()
	var result report.Diff
	if err := json.Unmarshal(text, &result); err != nil {
		return nil, errors.Join(runErr, err)
	}
	return &result, nil
}

// measureDiff prints which seeds a comparison finds, and any difference that no seed explains.
func measureDiff(ctx context.Context, binary string, options suite.Options) error {
	batches, err := readSeeds()
	if err != nil {
		return err
	}
	all, found := 0, 0
	for _, seeds := range batches {
		began := time.Now()
		result, err := diffSeeded(ctx, binary, options, seeds)
		if err != nil {
			return err
		}
		fmt.Printf("%d requests and %d differences in %.0f s\n", result.Requests, len(result.Differences), time.Since(began).Seconds())
		for _, s := range seeds {
			all++
			index := slices.IndexFunc(result.Differences, s.isShownBy)
			if index < 0 {
				fmt.Printf("  MISSED  %s\n", s.Name)
				continue
			}
			found++
			fmt.Printf("  found   %s: %s\n", s.Name, result.Differences[index].Object)
		}
		for _, d := range result.Differences {
			if !slices.ContainsFunc(seeds, func(s seed) bool { return s.isShownBy(d) }) {
				fmt.Printf("  besides %s\n", d.Summary())
			}
		}
	}
	fmt.Printf("%d of %d seeds were found\n", found, all)
	if found < leastFound {
		return fmt.Errorf("at least %d must be found", leastFound)
	}
	return nil
}
