// Package signoff keeps the files in which a folder of reports is signed off or refused, and sees
// that none of them says "Signed off" for longer than that is true.
package signoff

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hookproof/hookproof/internal/host/artifact"
	"github.com/hookproof/hookproof/internal/host/walk"
	"github.com/hookproof/hookproof/internal/report/gate"
	"github.com/hookproof/hookproof/internal/report/page"
)

// Record writes gate.json and gate.md, and removes the pages of an earlier decision.
func Record(dir string, decision *gate.Decision) error {
	text, err := json.MarshalIndent(decision, "", "  ")
	if err != nil {
		return err
	}
	RemovePages(dir)
	jsonFile, markdownFile := filepath.Join(dir, artifact.Decision), filepath.Join(dir, artifact.DecisionText)
	// First, so that a full disk leaves no earlier sign-off.
	if err := errors.Join(artifact.Remove(jsonFile), artifact.Remove(markdownFile)); err != nil {
		return err
	}
	return cmp.Or(artifact.Write(jsonFile, append(text, '\n')), artifact.Write(markdownFile, page.Decision(decision)))
}

// WritePages writes report.html and summary.md.
func WritePages(dir string, decision *gate.Decision) error {
	var text bytes.Buffer
	if err := page.HTML(&text, decision, dir); err != nil {
		return err
	}
	return cmp.Or(artifact.Write(filepath.Join(dir, artifact.Page), text.Bytes()), artifact.Write(filepath.Join(dir, artifact.Summary), page.Summary(decision)))
}

// RemovePages leaves the user's own files of those names. Where it cannot remove, nothing can be written either, which is reported.
func RemovePages(dir string) {
	_ = errors.Join(artifact.Remove(filepath.Join(dir, artifact.Page)), artifact.Remove(filepath.Join(dir, artifact.Summary)))
}

// Recorded returns the folder's last decision, or nil.
func Recorded(dir string) (*gate.Decision, error) {
	file := filepath.Join(dir, artifact.Decision)
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	decision := &gate.Decision{}
	if err := cmp.Or(err, json.Unmarshal(text, decision)); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return decision, nil
}

// Decide judges the folder for its pages. Where a term is not given, that of the last decision holds.
// If the gate could not read its own terms, that stays a reason to refuse unless both are given.
func Decide(dir string, given gate.Terms, now time.Time) (*gate.Decision, error) {
	recorded, err := Recorded(dir)
	if err != nil {
		return nil, err
	}
	recorded = cmp.Or(recorded, &gate.Decision{})
	terms := gate.Terms{Policy: cmp.Or(given.Policy, recorded.Policy), Commit: cmp.Or(given.Commit, recorded.Commit)}
	decision, err := gate.Decide(dir, terms, now)
	if err != nil || given.Policy != nil && given.Commit != "" {
		return decision, err
	}
	if wrongCalls := wrongCallsOf(recorded); len(wrongCalls) > 0 {
		decision.Passed, decision.Reasons = false, append(wrongCalls, decision.Reasons...)
	}
	return decision, nil
}

func wrongCallsOf(decision *gate.Decision) []gate.Reason {
	return slices.DeleteFunc(slices.Clone(decision.Reasons), func(reason gate.Reason) bool { return reason.Code != gate.WrongCall })
}

var withdrawing sync.Mutex // runs may start side by side

// Withdraw takes back what was decided before a run began in a folder: there, and in each folder
// above that was judged itself. A copy that is kept elsewhere stays. So do the terms, for the next pages.
func Withdraw(runDir string, now time.Time) error {
	withdrawing.Lock()
	defer withdrawing.Unlock()
	runDir, err := filepath.Abs(runDir)
	if err != nil {
		return err
	}
	for dir := runDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		isNear := dir == runDir || dir == filepath.Dir(runDir)
		if isNear || pageShows(dir, runDir) {
			RemovePages(dir)
		}
		recorded, _ := Recorded(dir) // what cannot be read signs nothing off
		if recorded == nil || recorded.Kind != gate.Kind {
			continue
		}
		isBelow := func(cell *gate.Cell) bool { return walk.Exists(filepath.Join(dir, cell.Folder)) }
		if !isNear && !slices.ContainsFunc(recorded.Cells, isBelow) {
			continue
		}
		refusal := gate.Refusal(recorded.Terms, gate.Outdated, "a run has begun in this folder since the last decision; run the gate again", now)
		refusal.Reasons = append(refusal.Reasons, wrongCallsOf(recorded)...)
		if err := Record(dir, refusal); err != nil {
			return err
		}
	}
	return nil
}

// pageShows reports whether a folder's page is about a run below it.
func pageShows(dir, runDir string) bool {
	text, _ := os.ReadFile(filepath.Join(dir, artifact.Page)) // most folders have none
	folder, err := filepath.Rel(dir, runDir)
	return err == nil && bytes.Contains(text, []byte("<code>"+html.EscapeString(folder)+"</code>"))
}
