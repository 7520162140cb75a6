package observe

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/model/objects"
)

// maxKeptPods bounds those that are followed, and those whose crash is kept.
const maxKeptPods = 16

// LogKeeper holds the logs of pods that may be gone by the time that a check fails.
type LogKeeper struct {
	observer *Observer

	mutex    sync.Mutex
	followed map[types.UID]*followedPod
	crashed  map[types.UID]*objects.PodLogs
}

type followedPod struct {
	pod  *corev1.Pod
	logs map[string]*tail
	stop context.CancelFunc
}

func newLogKeeper(observer *Observer) *LogKeeper {
	return &LogKeeper{observer: observer, followed: map[types.UID]*followedPod{}, crashed: map[types.UID]*objects.PodLogs{}}
}

// Follow reads the logs of the pods' running containers as they are written, until those end or Forget is called.
func (k *LogKeeper) Follow(ctx context.Context, pods []*corev1.Pod) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for _, pod := range pods {
		if k.followed[pod.UID] == nil && len(k.followed) < maxKeptPods {
			k.followed[pod.UID] = k.follow(ctx, pod)
		}
	}
}

func (k *LogKeeper) follow(ctx context.Context, pod *corev1.Pod) *followedPod {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx)) // a pod may end after the action has returned
	followed := &followedPod{pod: pod, logs: map[string]*tail{}, stop: stop}
	for _, status := range objects.ContainerStatuses(pod) {
		if status.State.Running == nil {
			continue
		}
		end := &tail{size: keptBytes}
		followed.logs[status.Name] = end
		options := &corev1.PodLogOptions{Container: status.Name, Follow: true, TailLines: new(int64(logLines))}
		go func() { _ = copyLog(ctx, k.observer.client, pod, options, end) }() // a log only explains
	}
	return followed
}

// noteCrash reads the logs of a pod that has just crashed. A failed Job's pod may be deleted a moment later.
func (k *LogKeeper) noteCrash(ctx context.Context, old, pod *corev1.Pod) {
	if pod.DeletionTimestamp != nil || !hasNewCrash(old, pod) {
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		logs := k.observer.logsNow(ctx, pod)
		isEmpty := strings.Join(slices.Collect(maps.Values(logs.Logs)), "") == ""
		k.mutex.Lock()
		defer k.mutex.Unlock()
		if !isEmpty && (k.crashed[pod.UID] != nil || len(k.crashed) < maxKeptPods) {
			k.crashed[pod.UID] = logs
		}
	}()
}

func hasNewCrash(old, pod *corev1.Pod) bool {
	known := map[string]bool{}
	for _, status := range objects.ContainerStatuses(old) {
		if end, _ := objects.Crash(status); end != nil {
			known[end.ContainerID] = true
		}
	}
	return slices.ContainsFunc(objects.ContainerStatuses(pod), func(status corev1.ContainerStatus) bool {
		end, _ := objects.Crash(status)
		return end != nil && !known[end.ContainerID]
	})
}

// Kept returns the logs so far, those of crashes first.
func (k *LogKeeper) Kept() []*objects.PodLogs {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	kept := slices.Collect(maps.Values(k.crashed))
	for _, followed := range k.followed {
		logs := &objects.PodLogs{Pod: followed.pod, Logs: map[string]string{}}
		for container, end := range followed.logs {
			logs.Logs[container] = end.String()
		}
		kept = append(kept, logs)
	}
	return kept
}

// Forget drops all logs, and follows none any more.
func (k *LogKeeper) Forget() {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for _, followed := range k.followed {
		followed.stop()
	}
	clear(k.followed)
	clear(k.crashed)
}
