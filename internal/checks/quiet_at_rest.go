package checks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/await"
	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/pkg/assert"
)

var quietAtRest = &Check{
	ID: "quiet-at-rest", Level: Recommended, Effect: Disrupts, Needs: working,
	Holds:      "Nothing rewrites the Secret or a bundle while idle or after a reconcile.",
	How:        "Watches them for `timeouts.idle`. Halfway through, it annotates them and stores a valid case, to wake whoever reconciles. Writes that leave the data alone count only once they come faster than one a second.",
	Why:        "Each change of a bundle makes the API server drop its connections, and two writers that disagree make calls fail at random.",
	InTheField: "The operator's reconcile erases what an injector wrote, and the injector writes it back. Two field managers take a list from each other for ever, since it leaves out a default.",
	Remedy:     "Give the bundle one writer, and write only what differs.",
	Run: func(ctx context.Context, t *Trial) (string, error) {
		start, err := t.AwaitHealthy(ctx, "a calm install to start from", subject.Calm)
		if err != nil {
			return "", err
		}
		watched := probe.Holders(start.Called())
		for _, backend := range start.BySecret() {
			if backend.Secret != nil {
				watched = append(watched, backend.SecretRef())
			}
		}
		stop, err := probe.Record(ctx, t.Kube, watched)
		if err != nil {
			return "", err
		}
		idleErr := idleAndReconcile(ctx, t, watched)
		writes, err := stop()
		return fmt.Sprintf("no Secret or bundle changed in %s", t.Timeouts().Idle), cmp.Or(quiet(writes, t.Timeouts().Idle), idleErr, err)
	},
}

// writesOfAReconcile is ample for the harness's annotation and all that answers it.
const writesOfAReconcile = 10

// quiet allows no change of trust data, and of other writes no more than a heartbeat would make.
func quiet(writes []probe.Write, idle time.Duration) error {
	if changes := slices.DeleteFunc(slices.Clone(writes), keepsTrustData); len(changes) > 0 {
		return assert.Wanted("no write at rest", "%s, first to %s", count(len(changes), "rewrite", "rewrites"), changes[0].Ref)
	}
	written := map[objects.Ref]int{}
	for _, write := range writes {
		written[write.Ref]++
	}
	for _, write := range writes {
		if written[write.Ref] > writesOfAReconcile+int(idle.Seconds()) {
			return assert.Wanted("no loop of writes at rest", "%s written %d times in %s", write.Ref, written[write.Ref], idle)
		}
	}
	return nil
}

func idleAndReconcile(ctx context.Context, t *Trial, watched []objects.Ref) error {
	errs := []error{await.Pause(ctx, t.Timeouts().Idle/2)}
	for _, ref := range watched {
		errs = append(errs, t.Kube.Touch(ctx, ref))
	}
	for _, c := range t.Canaries(cases.Accepted) {
		_, err := t.Store(ctx, c.Object)
		errs = append(errs, err)
	}
	errs = append(errs, await.Pause(ctx, t.Timeouts().Idle/2))
	for _, c := range t.Canaries(cases.Accepted) {
		errs = append(errs, t.Remove(ctx, c))
	}
	return errors.Join(errs...)
}

// keepsTrustData reports whether a write left the Secret's data, or every bundle, as it was.
func keepsTrustData(write probe.Write) bool {
	if write.After == nil {
		return false
	}
	if write.Resource == objects.Secrets {
		return reflect.DeepEqual(write.Before.Object["data"], write.After.Object["data"])
	}
	before, beforeErr := probe.EntriesOf(write.Resource, write.Before)
	after, afterErr := probe.EntriesOf(write.Resource, write.After)
	return beforeErr == nil && afterErr == nil &&
		slices.EqualFunc(before, after, func(a, b probe.Entry) bool { return bytes.Equal(a.Bundle(), b.Bundle()) })
}
