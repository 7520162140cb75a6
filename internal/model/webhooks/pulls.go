package webhooks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/model/objects"
)

// pullTries allows for a registry's passing trouble. The kubelet has made so many after about half a minute.
const pullTries = 3

// refusedForGood are a registry's answers that a second pull would get again.
var refusedForGood = regexp.MustCompile(`(?i)not found|manifest unknown|denied|unauthorized|forbidden|no match for platform`)

// lacksImage says that a pod's image has not come, cannot be had, or is for another machine. It is Final if that will stay so.
func lacksImage(pod *corev1.Pod, events []corev1.Event) error {
	for _, status := range objects.ContainerStatuses(pod) {
		if ended := status.LastTerminationState.Terminated; ended != nil && strings.Contains(ended.Message, "exec format error") {
			return await.Final{Err: fmt.Errorf("the image %s of pod %s is for another architecture than its node", status.Image, pod.Name)}
		}
		waiting := status.State.Waiting
		if waiting == nil {
			continue
		}
		pulls := pullsOf(pod, status.Image, events)
		err := fmt.Errorf("the node cannot get the image %s of pod %s (%s); say under `images` in the scenario where it comes from",
			status.Image, pod.Name, waiting.Reason)
		switch waiting.Reason {
		case "ErrImageNeverPull", "InvalidImageName":
			return await.Final{Err: err}
		case "ErrImagePull", "ImagePullBackOff":
			if pulls.failed >= pullTries || refusedForGood.MatchString(waiting.Message) {
				return await.Final{Err: err}
			}
			return err
		case "ContainerCreating", "PodInitializing":
			if pulls.begun > pulls.failed+pulls.finished {
				return fmt.Errorf("the node is still pulling the image %s of pod %s; raise timeouts.install, or list it under `images`", status.Image, pod.Name)
			}
		}
	}
	return nil
}

type pulls struct{ begun, failed, finished int32 }

// pullsOf counts by the kubelet's events, which quote the image.
func pullsOf(pod *corev1.Pod, image string, events []corev1.Event) (counted pulls) {
	for _, event := range events {
		if event.InvolvedObject.UID != pod.UID || !slices.Contains(strings.Split(event.Message, `"`), image) {
			continue
		}
		times := max(event.Count, 1)
		switch {
		case event.Reason == "Pulling":
			counted.begun += times
		case strings.HasPrefix(event.Message, "Failed to pull"):
			counted.failed += times
		case strings.HasPrefix(event.Message, "Successfully pulled"):
			counted.finished += times
		}
	}
	return counted
}
