package detach

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestLingerCountsFromTheEndOfItsParent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		parent, cancelParent := context.WithTimeout(t.Context(), time.Hour)
		defer cancelParent()
		began := time.Now()
		ctx, cancel := Linger(parent, time.Minute)
		defer cancel()
		<-ctx.Done()
		if got := time.Since(began); got != time.Hour+time.Minute {
			t.Errorf("it ended after %s", got)
		}
	})
}
