package webhooks

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/host/await"
)

func TestOnlyAPullThatWillNeverSucceedEndsAWait(t *testing.T) {
	pulling := corev1.Event{Reason: "Pulling", Message: `Pulling image "a:v1"`}
	failed := func(times int32) corev1.Event {
		return corev1.Event{Message: `Failed to pull image "a:v1": 503`, Count: times}
	}
	for name, test := range map[string]struct {
		reason, message string
		events          []corev1.Event
		says            string
		final           bool
	}{
		"starting":        {reason: "ContainerCreating", says: "<nil>"},
		"pulled":          {reason: "ContainerCreating", events: []corev1.Event{pulling, {Message: `Successfully pulled image "a:v1" in 1s`}}, says: "<nil>"},
		"slow":            {reason: "ContainerCreating", events: []corev1.Event{pulling}, says: "still pulling"},
		"one failure":     {reason: "ErrImagePull", message: "503", events: []corev1.Event{pulling, failed(1)}, says: "cannot get"},
		"three":           {reason: "ImagePullBackOff", events: []corev1.Event{pulling, failed(3)}, says: "cannot get", final: true},
		"no such image":   {reason: "ErrImagePull", message: "a:v1: not found", says: "cannot get", final: true},
		"never to pull":   {reason: "ErrImageNeverPull", says: "cannot get", final: true},
		"its own failure": {reason: "CrashLoopBackOff", events: []corev1.Event{pulling}, says: "<nil>"},
	} {
		waiting := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: test.reason, Message: test.message}}
		pod := &corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Image: "a:v1", State: waiting}}}}
		if err := Stuck([]*corev1.Pod{pod}, test.events); !strings.Contains(fmt.Sprint(err), test.says) || errors.As(err, &await.Final{}) != test.final {
			t.Errorf("%s: got %#v", name, err)
		}
	}
}
