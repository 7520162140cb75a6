package suite

import (
	"errors"
	"testing"

	"github.com/hookproof/hookproof/pkg/report"
)

func TestOneLimitCoversRunsAndShards(t *testing.T) {
	for _, row := range []struct{ cores, gigabytes, parallel, plans, runs, each int }{
		{2, 23, 1, 1, 1, 3}, {2, 23, 2, 3, 2, 1}, {2, 23, 8, 8, 3, 1}, {2, 23, 4, 1, 1, 3}, {1, 23, 1, 1, 1, 1}, {16, 6, 1, 1, 1, 2}, {4, 1, 2, 2, 1, 1}, {8, 64, 3, 9, 3, 4},
	} {
		if runs, each := shares(clustersFor(row.cores, uint64(row.gigabytes)<<30), row.parallel, row.plans); runs != row.runs || each != row.each {
			t.Errorf("%+v: %d runs, with %d clusters each", row, runs, each)
		}
	}
}

func TestShardsSideBySideGiveTheWorstOfEachCheck(t *testing.T) {
	elsewhere := func(id string) report.Check { return report.Check{ID: id, Status: report.NotRun, Filtered: true} }
	passed := func(id, message string) report.Check {
		return report.Check{ID: id, Status: report.Pass, Message: message}
	}
	shard := func(err error, checks ...report.Check) Result {
		return Result{Err: err, Report: &report.Report{Shard: &report.Shard{Count: 2}, Checks: checks}}
	}
	const ready, unready = "ready-implies-serving", "unready-without-trust"
	whole := joinResults([]Result{shard(nil, passed(ready, "watched"), elsewhere(unready)), shard(nil, passed(ready, "forced"), passed(unready, ""))})
	if r := whole.Report; whole.ExitStatus() != ExitPassed || r.Verdict != report.Passed || r.Shard != nil || r.Checks[0].Message != "forced" {
		t.Errorf("got %+v", r)
	}
	failed := report.Check{ID: ready, Status: report.Fail}
	if got := joinResults([]Result{shard(nil, failed, elsewhere(unready)), shard(nil, passed(ready, ""), passed(unready, ""))}); got.ExitStatus() != ExitFailed {
		t.Errorf("one shard's failure is lost: %+v", got.Report)
	}
	ended := report.Check{ID: unready, Status: report.NotRun}
	lost := joinResults([]Result{shard(errors.New("no engine"), elsewhere(unready)), shard(errors.New("no engine"), ended)})
	if lost.ExitStatus() != ExitHost || lost.Err.Error() != "no engine" || lost.Report.Verdict != report.Incomplete {
		t.Errorf("got %v and %+v", lost.Err, lost.Report)
	}
}
