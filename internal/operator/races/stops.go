package races

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/operator/direct"
	"github.com/hookproof/hookproof/pkg/assert"
)

const (
	callEvery = 50 * time.Millisecond
	// kubeletTime is how long a busy kubelet may take to begin a pod's end, or to report it.
	kubeletTime = 5 * time.Second
)

// WatchStops calls each pod of the stage from the moment that it is told to stop. finish returns what those answered that were.
func WatchStops(ctx context.Context, stage Stage) (finish func() []webhooks.Stop) {
	over := make(chan struct{})
	var underWay sync.WaitGroup
	var mutex sync.Mutex
	var stops []webhooks.Stop
	for _, backend := range stage.Snapshot.Backends {
		reviews := answeredBy(ctx, stage.Client, backend, stage.Reviews)
		for _, server := range backend.Servers {
			c := &caller{Site: stage.Site, server: server, name: backend.DNSName(), reviews: reviews, kept: direct.NewLine(stage.Client, server.Pod)}
			underWay.Go(func() {
				defer c.kept.Close()
				if !c.awaitDeletion(ctx, over) {
					return
				}
				stop := c.callUntilEnd(ctx)
				mutex.Lock()
				defer mutex.Unlock()
				stops = append(stops, stop)
			})
		}
	}
	return func() []webhooks.Stop {
		close(over)
		underWay.Wait()
		return stops
	}
}

// caller calls one pod as the API server would, on a connection that it keeps and on new ones.
type caller struct {
	*observe.Site
	server  webhooks.Server
	name    string
	reviews []Review
	kept    *direct.Line
}

// awaitDeletion reports whether the pod has been deleted by the time that the work is over.
func (c *caller) awaitDeletion(ctx context.Context, over <-chan struct{}) bool {
	_ = c.call(ctx) // which only opens the connection to keep
	for isOver := false; ; {
		changed := c.Client.NextChange()
		pod, err := c.read(ctx)
		isDeleted := apierrors.IsNotFound(err) || err == nil && pod.DeletionTimestamp != nil
		if isDeleted || isOver {
			return isDeleted
		}
		select {
		case <-over:
			isOver = true
		case <-changed:
		case <-time.After(time.Second):
		}
	}
}

func (c *caller) read(ctx context.Context) (*corev1.Pod, error) {
	return c.Client.CoreV1().Pods(c.server.Pod.Namespace).Get(ctx, c.server.Pod.Name, metav1.GetOptions{})
}

func (c *caller) call(ctx context.Context) error {
	if len(c.reviews) > 0 {
		if err := c.reviews[0].send(ctx, c.kept, c.server.Port); err != nil {
			return err
		}
	}
	_, err := observe.Handshake(ctx, c.Client, c.server.Pod, c.server.Port, c.name)
	if errors.Is(err, webhooks.ErrDemandsClientCert) {
		return nil
	}
	return err
}

// callUntilEnd counts the grace from when the kubelet began to stop the pod, which on a busy node is well after the deletion.
func (c *caller) callUntilEnd(ctx context.Context) webhooks.Stop {
	stop := webhooks.Stop{Pod: c.server.Pod.Name}
	seen := ending{deleted: time.Now()}
	for !seen.outlivedGrace() && stop.Err == nil {
		c.askWhenTold(ctx, &seen)
		began := time.Now()
		if err := c.call(ctx); err != nil {
			stop.After = began.Sub(seen.deleted)
			stop.Failure, stop.Err = c.judgeFailure(ctx, seen, began, err)
			break
		}
		seen.answered = time.Now()
		stop.Answered++
		stop.Err = await.Pause(ctx, callEvery)
	}
	return stop
}

// ending has the times of a pod's end, as far as they are known.
type ending struct {
	// deleted is when the deletion was seen, and answered when the last answer came.
	deleted, answered time.Time
	// stamped is the latest that the pod can have been told, by the node's clock.
	stamped time.Time
}

// outlivedGrace counts from no earlier than the deletion, since the node's clock may be behind.
func (e ending) outlivedGrace() bool {
	return !e.stamped.IsZero() && min(e.answered.Sub(e.stamped), e.answered.Sub(e.deleted)) > webhooks.StopGrace
}

// failedInGrace reports whether a call surely failed within the grace, or began within it and hung.
func (e ending) failedInGrace(began, failed time.Time) bool {
	if failed.Sub(began) > kubeletTime {
		failed = began
	}
	return failed.Sub(e.stamped) <= webhooks.StopGrace
}

// toldBy takes in the stamp of the kubelet's event, which is cut to the second and may arrive seconds later.
func (e *ending) toldBy(stamp, now time.Time) {
	after := min(stamp.Add(time.Second).Sub(e.deleted), now.Sub(e.deleted))
	e.stamped = e.deleted.Add(after)
}

func (c *caller) askWhenTold(ctx context.Context, seen *ending) {
	if !seen.stamped.IsZero() {
		return
	}
	selector := fmt.Sprintf("involvedObject.uid=%s,reason=Killing", c.server.Pod.UID)
	events, err := c.Client.CoreV1().Events(c.server.Pod.Namespace).List(ctx, metav1.ListOptions{FieldSelector: selector})
	switch {
	case err == nil && len(events.Items) > 0:
		seen.toldBy(events.Items[0].LastTimestamp.Time, time.Now())
	case time.Since(seen.deleted) > kubeletTime:
		seen.toldBy(seen.deleted, seen.deleted) // nothing shows that it was told later
	}
}

// judgeFailure blames the pod only for a call that failed within the grace.
func (c *caller) judgeFailure(ctx context.Context, seen ending, began time.Time, failure error) (found string, err error) {
	failed := time.Now()
	for c.askWhenTold(ctx, &seen); seen.stamped.IsZero(); c.askWhenTold(ctx, &seen) {
		if err := await.Pause(ctx, callEvery); err != nil {
			return "", err
		}
	}
	switch {
	case seen.outlivedGrace():
		return "", nil
	case !seen.failedInGrace(began, failed):
		return "", errors.New("no call ended as its grace ran out; this host is too busy, or the node's clock is behind")
	}
	return c.explain(ctx, failure)
}

// explain blames the pod for a line that broke only if the pod has ended, since its network goes with it.
func (c *caller) explain(ctx context.Context, failure error) (found string, err error) {
	if mismatch, isPods := errors.AsType[*assert.Mismatch](failure); isPods {
		return mismatch.Found, nil
	}
	err = c.Client.Await(ctx, "the pod to end", kubeletTime, func(ctx context.Context) error {
		pod, err := c.read(ctx)
		if apierrors.IsNotFound(err) || err == nil && (pod.UID != c.server.Pod.UID || objects.IsFinished(pod)) {
			return nil
		}
		return failure
	})
	if err != nil {
		return "", failure
	}
	return "that it had ended", nil
}
