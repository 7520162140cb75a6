// Package testfiles lays out files for tests.
package testfiles

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// Write puts files into a new folder, whose path has a space and a letter outside ASCII as users' paths do.
func Write(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "mein Büro")
	WriteInto(t, dir, files)
	return dir
}

// WriteInto adds files to a folder.
func WriteInto(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

// Kubeconfig writes one for a server, and returns its path.
func Kubeconfig(t testing.TB, server string) string {
	t.Helper()
	text := fmt.Sprintf("{clusters: [{name: a, cluster: {server: %q}}], contexts: [{name: a, context: {cluster: a}}], current-context: a}", server)
	return filepath.Join(Write(t, map[string]string{"kubeconfig": text}), "kubeconfig")
}
