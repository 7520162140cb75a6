package await

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var errBroken = errors.New("broken")

func TestUntil(t *testing.T) {
	definite := Definite{errBroken}
	for name, test := range map[string]struct {
		answers []error // over and over
		want    string
		looks   int           // if not 0
		within  time.Duration // of the fake clock
	}{
		"three in a row":             {answers: []error{nil}, looks: 3, within: time.Second},
		"a failure starts again":     {answers: []error{nil, nil, errBroken, nil}, looks: 6, within: 2 * time.Second},
		"flapping is not reached":    {answers: []error{nil, errBroken}, want: "waited 1m0s for it: broken", within: 62 * time.Second},
		"final":                      {answers: []error{Final{errBroken}}, want: "broken", looks: 1},
		"definite":                   {answers: []error{definite}, want: "broken", within: 9 * time.Second},
		"definite only now and then": {answers: []error{definite, errBroken}, want: "waited 1m0s", within: 62 * time.Second},
		"definite for a moment":      {answers: []error{definite, definite, nil, nil, nil}, looks: 5, within: 2 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			began, looks := time.Now(), 0
			err := Until(t.Context(), Goal{What: "it", Timeout: time.Minute, InARow: 3}, func(context.Context) error {
				looks++
				return test.answers[(looks-1)%len(test.answers)]
			})
			if (err == nil) != (test.want == "") || err != nil && !strings.HasPrefix(err.Error(), test.want) {
				t.Errorf("%s: got %v", name, err)
			}
			if test.looks != 0 && looks != test.looks || time.Since(began) > test.within {
				t.Errorf("%s: %d looks in %s", name, looks, time.Since(began))
			}
		})
	}
}

func TestHoldLooksOnceMoreAfterASlowLook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		err := Hold(t.Context(), 5*time.Second, nil, func(ctx context.Context) error {
			if time.Since(began) > 2*time.Second {
				return errBroken
			}
			return Pause(ctx, 10*time.Second)
		})
		if !errors.Is(err, errBroken) {
			t.Errorf("got %v", err)
		}
	})
}
