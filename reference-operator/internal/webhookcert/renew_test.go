package webhookcert

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

const dnsName = "hook.ops.svc"

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fresh(name string, now time.Time) map[string][]byte {
	data, _, err := next(nil, name, now)
	return must(data, err)
}

// settle steps until nothing is due. From a valid state, every step must keep trust both ways: a
// pod may still serve the old leaf under the new bundle, or the new leaf under the old one.
func settle(t *testing.T, data map[string][]byte, now time.Time) (map[string][]byte, []step) {
	t.Helper()
	var steps []step
	for range 5 {
		original := maps.Clone(data)
		after, taken, err := next(data, dnsName, now)
		if err != nil || !maps.EqualFunc(data, original, bytes.Equal) {
			t.Fatalf("next failed, or changed its input: %v", err)
		}
		newPair, err := validate(after, dnsName, now)
		if err != nil {
			t.Fatalf("after %q: %v", taken, err)
		}
		if oldPair, err := validate(data, dnsName, now); err == nil {
			if err := errors.Join(verify(oldPair, after[caKey], now), verify(newPair, data[caKey], now)); err != nil {
				t.Fatalf("%s opens a gap: %v", taken, err)
			}
		}
		if taken == stepNone {
			if newPair.Leaf.NotAfter.Sub(now) < leafRenewBefore || verify(newPair, after[caKey], newPair.Leaf.NotAfter) != nil {
				t.Fatalf("at rest with a leaf that ends soon, or outlasts its CA")
			}
			return after, steps
		}
		data, steps = after, append(steps, taken)
	}
	t.Fatalf("never at rest: %v", steps)
	return nil, nil
}

func TestFromAnyStateItReachesAValidOneWithoutAGap(t *testing.T) {
	keys := []string{certKey, keyKey, caKey, caKeyKey}
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random, now := rand.New(rand.NewPCG(seed, 0)), start
			data := fresh(dnsName, now)
			for range 12 {
				spans := []time.Duration{day, 100 * day, 6 * 365 * day}
				now = now.Add(time.Duration(random.Int64N(int64(spans[random.IntN(len(spans))]))))
				for range random.IntN(3) {
					key := keys[random.IntN(len(keys))]
					other := fresh([]string{dnsName, "other.svc"}[random.IntN(2)], now.Add(time.Duration(random.IntN(4000)-3000)*day))
					data = maps.Clone(data)
					data[key] = [][]byte{
						nil, []byte("garbage"), data[key][:len(data[key])/2], other[key],
						slices.Concat(other[key], data[key]), data[keys[random.IntN(len(keys))]],
						slices.Concat([]byte("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"), data[key]),
					}[random.IntN(7)]
					if random.IntN(8) == 0 {
						data = other
					}
				}
				data, _ = settle(t, data, now)
			}
		})
	}
}

func TestALifetimeOfRenewals(t *testing.T) {
	data, counts := fresh(dnsName, start), map[step]int{}
	for now := start; now.Before(start.Add(caLifetime + 30*day)); now = now.Add(10 * day) {
		if _, err := validate(data, dnsName, now); err != nil {
			t.Fatalf("on %s it had run out: %v", now, err)
		}
		var steps []step
		data, steps = settle(t, data, now)
		for _, taken := range steps {
			counts[taken]++
		}
	}
	if counts[stepAddCA] != 1 || counts[stepDropCA] != 1 || counts[stepStartNew] != 0 || counts[stepNewLeaf] < 25 {
		t.Errorf("got %v", counts)
	}
}
