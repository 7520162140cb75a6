package install

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"syscall"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

func TestOnlyAnAnswerBlamesThePackage(t *testing.T) {
	for _, test := range []struct {
		err    error
		blamed bool
	}{
		{apierrors.NewInternalError(errors.New("failed calling webhook")), true},
		{&url.Error{Op: "Get", Err: context.DeadlineExceeded}, true},
		{&url.Error{Op: "Post", Err: syscall.ENOSPC}, false},
		{apierrors.NewTooManyRequests("busy", 1), false},
	} {
		if got := Blame("an install", fmt.Errorf("helm: %w", test.err)); errors.As(got, new(*assert.Mismatch)) != test.blamed {
			t.Errorf("%v: got %v", test.err, got)
		}
	}
}

func TestAFieldConflictHasItsOwnRemedy(t *testing.T) {
	got := Blame("an upgrade", errors.New(`helm: Apply failed with 2 conflicts: conflicts with "manager" using v1`))
	if !errors.As(got, new(webhooks.FieldConflict)) || !errors.As(got, new(*assert.Mismatch)) || remedy.Of(got) != webhooks.LeaveFieldOut {
		t.Errorf("got %#v", got)
	}
}
