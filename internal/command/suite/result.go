package suite

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"

	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/pkg/report"
)

// The exit statuses of the command.
const (
	ExitPassed     = 0
	ExitFailed     = 1
	ExitUsage      = 2
	ExitHost       = 3
	ExitIncomplete = 4
)

// Result is a finished run.
type Result struct {
	Report *report.Report
	// Err is why the run ended early, or could not clean up.
	Err         error
	Interrupted bool
	// Refused is set if the call did not fit the cluster that it named.
	Refused bool
	// Unsettled is why the first install never worked, or nil.
	Unsettled error
	// Kubeconfig is the path of a kept cluster's.
	Kubeconfig string
}

// ExitStatus is 0 only if every check that was asked for was judged, and none failed.
func (r Result) ExitStatus() int {
	has := func(status report.Status) bool {
		return slices.ContainsFunc(r.Report.Checks, func(check report.Check) bool { return check.Status == status && !check.Filtered })
	}
	switch {
	case has(report.Fail):
		return ExitFailed
	case r.Interrupted:
		return ExitIncomplete
	case r.Refused:
		return ExitUsage
	case r.Err != nil, has(report.Error):
		return ExitHost
	case has(report.NotRun):
		return ExitIncomplete
	}
	return ExitPassed
}

// StatusOf is the exit status for an error of Load.
func StatusOf(ctx context.Context, err error) int {
	switch {
	case ctx.Err() != nil:
		return ExitIncomplete
	case errors.As(err, &install.Unavailable{}):
		return ExitHost
	}
	return ExitUsage
}

// Version is hookproof's own, as the Go toolchain recorded it.
func Version() string {
	if info, found := debug.ReadBuildInfo(); found {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/hookproof/hookproof" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}
