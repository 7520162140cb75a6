// Package testreports gives tests a report that the gate signs off.
package testreports

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/hookproof/hookproof/pkg/report"
)

// Released reads the first release's report, as it was written.
func Released(t testing.TB) *report.Report {
	t.Helper()
	released := &report.Report{}
	_, thisFile, _, _ := runtime.Caller(0)
	text, err := os.ReadFile(filepath.Join(thisFile, "../../../../fixtures/formats/v1/report.json"))
	if err := errors.Join(err, json.Unmarshal(text, released)); err != nil {
		t.Fatal(err)
	}
	return released
}
