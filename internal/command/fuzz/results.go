package fuzz

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/hookproof/hookproof/internal/host/artifact"
	"github.com/hookproof/hookproof/internal/model/cover"
)

// Figures are the numbers of one search. They hold no verdict.
type Figures struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Tally
	Findings int `json:"findings"`
	Corpus   int `json:"corpus"`
	// Statements are the handlers'. Reached and ReachedByRun are parts of them.
	Statements   int `json:"statements"`
	Reached      int `json:"reached"`
	ReachedByRun int `json:"reachedByRun"`
}

// Tally counts the new objects that a search has sent.
type Tally struct {
	Objects int     `json:"objects"`
	Seconds float64 `json:"seconds"`
	// Compared counts the creations that were sent both ways. The times are what those took each way.
	Compared         int     `json:"compared"`
	LineSeconds      float64 `json:"lineSeconds"`
	APIServerSeconds float64 `json:"apiServerSeconds"`
}

func removeResults(dir string) error {
	return cmp.Or(artifact.Remove(filepath.Join(dir, artifact.Profile)), artifact.Remove(filepath.Join(dir, artifact.RunProfile)), artifact.Remove(filepath.Join(dir, artifact.Figures)))
}

func writeResults(dir string, figures Figures, code cover.Code, reached, byRun cover.Set) error {
	figures.APIVersion, figures.Kind = "hookproof/v1", "Search"
	text, err := json.MarshalIndent(figures, "", "  ")
	if err := cmp.Or(err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	if err := artifact.Write(filepath.Join(dir, artifact.Figures), append(text, '\n')); err != nil || len(code) == 0 {
		return err
	}
	return cmp.Or(artifact.Write(filepath.Join(dir, artifact.Profile), code.Profile(reached)), artifact.Write(filepath.Join(dir, artifact.RunProfile), code.Profile(byRun)))
}
