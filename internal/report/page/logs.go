package page

import (
	"bytes"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/host/artifact"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/pkg/report"
)

// The page shows the end of each log, and stays small enough to send.
const (
	oneLog  = 6 << 10
	allLogs = 4 << 20
)

type logFile struct {
	Name, Text string
	// Link leads from the page to the whole file.
	Link string
	// Own is set for a log of the operator's.
	Own bool
}

type logReader struct {
	dir  string
	left int
}

// of reads a finding's diagnostics, the operator's own logs first. It follows no name or link out of the folder of the reports.
func (l *logReader) of(f *finding) (logs []logFile) {
	root, err := os.OpenRoot(l.dir)
	if err != nil {
		return nil
	}
	defer func() { _ = root.Close() }() // only read
	folder := path.Join(f.Column.FolderOf(f.ID), artifact.Diagnostics, f.ID)
	entries, _ := fs.ReadDir(root.FS(), folder+"/logs") // a waived check has none
	names := lists.Map(entries, func(entry fs.DirEntry) string { return "logs/" + entry.Name() })
	slices.SortStableFunc(names, func(a, b string) int { return nearness(f, b) - nearness(f, a) })
	for _, name := range append(names, "events.txt") {
		file := path.Join(folder, name)
		text := tail(root, file)
		if text == "" {
			continue
		}
		l.left -= len(text)
		if l.left < 0 {
			text = "Left out to keep this page small."
		}
		logs = append(logs, logFile{Name: name, Text: text, Link: (&url.URL{Path: "./" + file}).EscapedPath(), Own: nearness(f, name) > 0})
	}
	return logs
}

// nearness is 2 for the log of a pod behind a webhook, 1 for another of its namespace, and else 0.
func nearness(f *finding, name string) (nearest int) {
	chains := slices.Concat(f.Chains, f.Column.Report.Chains, lists.Gather(f.Steps, func(step report.Check) []report.Chain { return step.Chains }))
	for _, chain := range chains {
		_, namespace, _ := strings.Cut(strings.TrimSuffix(chain.Service, ".svc"), ".")
		rest, isThere := strings.CutPrefix(name, "logs/"+namespace+".")
		isOfPod := func(link report.Link) bool { return link.Kind == "pod" && strings.HasPrefix(rest, link.Name+".") }
		if isThere && slices.ContainsFunc(chain.Links, isOfPod) {
			return 2
		}
		if isThere {
			nearest = 1
		}
	}
	return nearest
}

func tail(root *os.Root, name string) string {
	file, err := root.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	_, seekErr := file.Seek(-oneLog, io.SeekEnd) // which fails for a shorter file
	text, _ := io.ReadAll(io.LimitReader(file, oneLog))
	if _, whole, cut := bytes.Cut(text, []byte("\n")); seekErr == nil && cut {
		text = whole
	}
	return strings.ToValidUTF8(string(text), "�")
}
