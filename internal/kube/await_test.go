package kube

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestHoldLooksOnceMoreAfterASlowLook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, broken := time.Now(), errors.New("broken")
		err := (&Client{}).Hold(t.Context(), 5*time.Second, func(ctx context.Context) error {
			if time.Since(began) > 2*time.Second {
				return broken
			}
			return Pause(ctx, 10*time.Second)
		})
		if !errors.Is(err, broken) {
			t.Errorf("got %v", err)
		}
	})
}
