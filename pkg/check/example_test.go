package check_test

import (
	"context"
	"testing"

	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/check"
	"github.com/hookproof/hookproof/pkg/check/checktest"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/webhooks"
)

var answersQuickly = check.Check{
	ID:     "x-short-timeouts",
	Remedy: "Set timeoutSeconds to 10 or less.",
	Run: func(ctx context.Context, operator check.Operator) (string, error) {
		snapshot, err := operator.Observe(ctx)
		if err != nil {
			return "", err
		}
		for _, entry := range snapshot.Entries {
			if entry.TimeoutSeconds != nil && *entry.TimeoutSeconds > 10 {
				return "", assert.Wanted("a timeout of at most 10 s", "%d s in %s", *entry.TimeoutSeconds, entry.Name)
			}
		}
		return "no entry waits for more than 10 s", nil
	},
}

// This file is the whole example: a check, and the test that shows it can fail.
func TestShortTimeouts(t *testing.T) {
	slow := checktest.Operator{Edit: func(snapshot *webhooks.Snapshot) { snapshot.Entries[0].TimeoutSeconds = new(int32(30)) }}
	if got := slow.Run(t, answersQuickly); got.Status != report.Fail {
		t.Errorf("got %+v", got)
	}
	if got := new(checktest.Operator).Run(t, answersQuickly); got.Status != report.Pass {
		t.Errorf("got %+v", got)
	}
}
