package fuzz

import (
	"context"
	"fmt"
	"time"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
)

// kubeletTime is how long a container is given to come back by itself, which it does at once only the first time.
const kubeletTime = 5 * time.Second

// reviver is an operator whose pods are replaced when somebody waits for a handler that is down.
type reviver struct {
	check.Restorer
	// wasDown is set once a handler has been waited for.
	wasDown bool
}

// Admit sends requests through the API server.
func (r *reviver) Admit(ctx context.Context, requests ...cases.Request) ([]cases.Answer, error) {
	if len(requests) != 1 || !requests[0].Patient {
		return r.Restorer.Admit(ctx, requests...)
	}
	once := requests[0]
	once.Patient = false
	for began := time.Now(); time.Since(began) < kubeletTime; {
		answers, err := r.Restorer.Admit(ctx, once)
		if err != nil || answers[0].Verdict != cases.CallFailed {
			return answers, err
		}
		r.wasDown = true
		if err := await.Pause(ctx, kubeletTime/20); err != nil {
			return nil, err
		}
	}
	if err := r.restart(ctx); err != nil {
		return nil, err
	}
	return r.Restorer.Admit(ctx, requests...)
}

// restart gives its error as text, since that is no finding of the check that happens to be running.
func (r *reviver) restart(ctx context.Context) error {
	if _, err := r.Act(ctx, check.Restart{UntilEnded: true}); err != nil {
		return fmt.Errorf("the operator did not come back after a crash: %s", err.Error())
	}
	return nil
}
