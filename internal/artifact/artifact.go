// Package artifact tells the files that hookproof wrote from the user's own of the same names.
package artifact

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/cache"
)

// The names of what a run writes into its folder.
const (
	Report      = "report.json"
	JUnit       = "junit.xml"
	Diagnostics = "diagnostics"
)

// The names of what gate and report write above those.
const (
	Decision     = "gate.json"
	DecisionText = "gate.md"
	Page         = "report.html"
	Summary      = "summary.md"
)

var (
	ownJSON     = regexp.MustCompile(`^\{\s*"apiVersion":\s*"hookproof/`)
	ownMarkdown = regexp.MustCompile(`^# (Signed off|Refused: do not ship)\n`)
	// beginnings are those of every release.
	beginnings = map[string]*regexp.Regexp{
		Report: ownJSON, Decision: ownJSON, DecisionText: ownMarkdown, Summary: ownMarkdown,
		JUnit: regexp.MustCompile(`(?s)^<\?xml.* classname="hookproof\.`),
		Page:  regexp.MustCompile(`(?s)^<!doctype html>.* · hookproof</title>`),
	}
)

const beginning = 1 << 10

// IsOurs reports whether hookproof wrote a file of this name and content.
func IsOurs(name string, content []byte) bool {
	pattern := beginnings[filepath.Base(name)]
	return pattern != nil && pattern.Match(content[:min(len(content), beginning)])
}

// Foreign is the error of a file or folder that is in the way, and that hookproof did not write.
type Foreign struct{ Path string }

func (f Foreign) Error() string {
	return fmt.Sprintf("%s exists, and hookproof did not write it; move it, or name another folder", f.Path)
}

// Check returns nil if there is no such file, or it is empty or ours.
func Check(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, beginning))
	if err != nil || len(content) > 0 && !IsOurs(path, content) {
		return Foreign{path}
	}
	return nil
}

// Remove deletes a file of ours, if it is there.
func Remove(path string) error {
	if err := Check(path); err != nil {
		return err
	}
	return os.RemoveAll(path)
}

// Write replaces a file of ours, and leaves it whole: as it was, if the disk is full.
func Write(path string, content []byte) error {
	if err := Check(path); err != nil {
		return err
	}
	return cache.Write(path, func(out io.Writer) error {
		_, err := out.Write(content)
		return err
	})
}

// HasReport reports whether a folder is that of a run.
func HasReport(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, Report))
	return err == nil && info.Size() > 0 && Check(filepath.Join(dir, Report)) == nil
}

// ownDiagnostic is the path of one below their folder. A file manager's own hidden files are nobody's loss.
var ownDiagnostic = regexp.MustCompile(`^[a-z-]+(\.[^/]+)?/(logs/[^/]+\.log|[a-z]+s\.yaml|events\.txt|not-collected\.txt)$|(^|/)\.DS_Store$`)

// CheckDiagnostics returns nil if a folder has none, or only those of the run whose report is there.
// names are those that their folders may have.
func CheckDiagnostics(dir string, names []string) error {
	root := filepath.Join(dir, Diagnostics)
	if _, err := os.Lstat(root); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	hasReport := HasReport(dir)
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			return nil
		}
		first, _, _ := strings.Cut(strings.ReplaceAll(name, ".", "/"), "/")
		isKnown := first == "" || slices.Contains(names, first)
		if err != nil || !hasReport || !isKnown || !ownDiagnostic.MatchString(name) {
			return Foreign{filepath.Join(root, name)}
		}
		return nil
	})
}
