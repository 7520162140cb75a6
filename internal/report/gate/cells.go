package gate

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/host/artifact"
	"github.com/hookproof/hookproof/internal/host/walk"
	"github.com/hookproof/hookproof/pkg/report"
)

// maxReportSize is some twenty times that of a report with the most cases that a scenario may have.
const maxReportSize = 32 << 20

// Cell is one report, or all shards of one: one scenario on one Kubernetes version.
type Cell struct {
	// Folder is relative to the folder of all reports.
	Folder     string `json:"folder"`
	Scenario   string `json:"scenario"`
	Kubernetes string `json:"kubernetes"`
	Profile    string `json:"profile"`
	// Accepted is set if nothing in this report alone is a reason to refuse.
	Accepted bool `json:"accepted"`
	// Reach is absent if the run generated no objects.
	Reach *report.Reach `json:"reach,omitempty"`
	// Digest is that of the report's file, or of the shards' digests.
	Digest string         `json:"digest"`
	Shards []*Cell        `json:"shards,omitempty"`
	Report *report.Report `json:"-"`
}

func (c *Cell) String() string {
	return c.Scenario + " on " + cmp.Or(c.Kubernetes, "an unknown version")
}

// read makes cells, in order, of every report.json below dir. One that cannot be used is a reason to refuse.
func (d *Decision) read(dir string) error {
	if info, err := os.Stat(dir); err != nil {
		return err
	} else if !info.IsDir() {
		return fmt.Errorf("%s is not a folder", dir)
	}
	err := walk.Files(dir, func(name string, _ bool, err error) error {
		switch {
		case err != nil:
			d.refuse(Unreadable, name, "%v", err)
		case filepath.Base(name) == artifact.Report:
			d.readCell(dir, filepath.Dir(name))
		}
		return nil
	})
	d.joinShards()
	slices.SortStableFunc(d.Cells, func(a, b *Cell) int {
		return cmp.Or(cmp.Compare(a.Scenario, b.Scenario), cmp.Compare(a.Kubernetes, b.Kubernetes))
	})
	return err
}

func (d *Decision) readCell(dir, folder string) {
	file, err := os.Open(filepath.Join(dir, folder, artifact.Report))
	if err != nil {
		d.refuse(Unreadable, folder, "%v", err)
		return
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxReportSize+1))
	if err == nil && len(text) > maxReportSize {
		err = fmt.Errorf("larger than the limit of %d MiB", maxReportSize>>20)
	}
	read := &report.Report{}
	if err == nil {
		err = json.Unmarshal(text, read)
	}
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case isSyntax && syntax.Offset == int64(len(text)) && strings.Contains(err.Error(), "unexpected end"):
		d.refuse(CutShort, folder, "report.json is cut short, after %d bytes", len(text))
	// Before other errors: the fields of another version need not fit.
	case (err == nil || read.APIVersion != "") && (read.APIVersion != report.APIVersion || read.Kind != report.Kind):
		d.refuse(UnknownVersion, folder, "report.json is a %q of the unknown version %q; this hookproof reads a %s of %s", read.Kind, read.APIVersion, report.Kind, report.APIVersion)
	case err != nil:
		d.refuse(Unreadable, folder, "report.json is unreadable: %v", err)
	case read.Scenario == "":
		d.refuse(Unreadable, folder, "report.json names no scenario")
	default:
		dropUnusedImages(read)
		restoreUnjudged(read.Checks)
		d.Cells = append(d.Cells, &Cell{
			Folder: folder, Scenario: read.Scenario, Kubernetes: minorOf(read.Environment.Kubernetes), Profile: read.Profile,
			Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(text)), Report: read,
		})
	}
}

// dropUnusedImages is for the first release's reports, which list images that never ran, and say so only in a note.
func dropUnusedImages(r *report.Report) {
	saysSo := func(note string) bool {
		return strings.HasPrefix(note, "none of the operator's pods runs an image of the scenario")
	}
	if slices.ContainsFunc(r.Notes, saysSo) {
		r.Tested.Images, r.Tested.UnusedImages = nil, r.Tested.Images
	}
}
