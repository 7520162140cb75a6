package suite

import (
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/testing/testcluster"
)

func TestSuppliesOutlastAReinstallAndAreListedAndRemoved(t *testing.T) {
	t.Parallel()
	monitor := "\n---\n{apiVersion: monitoring.example.org/v1, kind: ServiceMonitor, metadata: {name: widgets, namespace: monitoring}}\n"
	f := setUp{edits: []string{testcluster.Manifests, testcluster.Manifests + monitor}, options: only("reinstall-works")}.run(t)
	f.exits(ExitPassed)
	for _, want := range []string{"made the namespace monitoring", "stand-in CRD for ServiceMonitor.monitoring.example.org"} {
		if !slices.ContainsFunc(f.Report.Tested.Changes, func(change string) bool { return strings.Contains(change, want) }) {
			t.Errorf("no %q among %q", want, f.Report.Tested.Changes)
		}
	}
}
