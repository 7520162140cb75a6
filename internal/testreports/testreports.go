// Package testreports gives tests a report that the gate signs off.
package testreports

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/hookproof/hookproof/internal/checks"
	"github.com/hookproof/hookproof/pkg/report"
)

// Released reads the first release's report. Checks that its profile has gained since are added as passed.
func Released(t testing.TB) *report.Report {
	t.Helper()
	released := &report.Report{}
	_, thisFile, _, _ := runtime.Caller(0)
	text, err := os.ReadFile(filepath.Join(thisFile, "../../../fixtures/formats/v1/report.json"))
	err = errors.Join(err, json.Unmarshal(text, released))
	profile, profileErr := checks.For(released.Profile, true)
	if err := errors.Join(err, profileErr); err != nil {
		t.Fatal(err)
	}
	for _, check := range profile {
		if !slices.ContainsFunc(released.Checks, func(result report.Check) bool { return result.ID == check.ID }) {
			released.Checks = append(released.Checks, report.Check{ID: check.ID, Level: string(check.Level), Status: report.Pass})
		}
	}
	return released
}
