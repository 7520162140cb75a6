package page

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The page shows the end of each log, and stays small enough to send.
const (
	oneLog  = 6 << 10
	allLogs = 4 << 20
)

type logFile struct{ Name, Text string }

type logReader struct {
	dir  string
	left int
}

// of reads a finding's diagnostics. It follows no name or link out of the folder of the reports.
func (l *logReader) of(f *finding) (logs []logFile) {
	root, err := os.OpenRoot(l.dir)
	if err != nil {
		return nil
	}
	defer func() { _ = root.Close() }() // only read
	folder := filepath.Join(f.Column.Folder, "diagnostics", f.ID)
	entries, _ := fs.ReadDir(root.FS(), folder+"/logs") // only a run's first failures have diagnostics
	var names []string
	for _, entry := range entries {
		names = append(names, "logs/"+entry.Name())
	}
	for _, name := range append(names, "events.txt") {
		if text := tail(root, filepath.Join(folder, name)); text != "" {
			if l.left -= len(text); l.left < 0 {
				text = "Left out to keep this page small. See " + filepath.Join(folder, name)
			}
			logs = append(logs, logFile{name, text})
		}
	}
	return logs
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
