package observe

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// Limits, so that an operator that logs without end can fill neither memory nor the disk.
const (
	logLines = 2000
	// keptBytes is the most of one log that is held for later.
	keptBytes = 128 << 10
	// readBytes is the most that is read to find a log's end.
	readBytes = 16 << 20
)

// ReadLogs returns the last bytes of each container's log, and of the run before its last restart. With an error it returns what it could read.
func ReadLogs(ctx context.Context, client *kube.Client, pod *corev1.Pod, size int) (*objects.PodLogs, error) {
	read := &objects.PodLogs{Pod: pod, Logs: map[string]string{}}
	var errs []error
	for _, status := range objects.ContainerStatuses(pod) {
		hasPrevious := status.RestartCount > 0 || status.LastTerminationState.Terminated != nil
		for suffix, exists := range map[string]bool{"": status.State.Waiting == nil, objects.PreviousRun: hasPrevious} {
			if !exists {
				continue
			}
			options := &corev1.PodLogOptions{Container: status.Name, Previous: suffix != "", TailLines: new(int64(logLines)), LimitBytes: new(int64(readBytes))}
			end := &tail{size: size}
			errs = append(errs, copyLog(ctx, client, pod, options, end))
			read.Logs[status.Name+suffix] = end.String()
		}
	}
	return read, errors.Join(errs...)
}

func copyLog(ctx context.Context, client *kube.Client, pod *corev1.Pod, options *corev1.PodLogOptions, to io.Writer) error {
	stream, err := client.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).Stream(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }() // only read
	_, err = io.Copy(to, stream)
	return err
}

// logsNow returns what can be read of a pod's logs and events, since they only explain.
func (o *Observer) logsNow(ctx context.Context, pod *corev1.Pod) *objects.PodLogs {
	logs, _ := ReadLogs(ctx, o.client, pod, keptBytes)
	logs.Events = o.eventsOf(ctx, pod)
	return logs
}

// tail keeps the last bytes that were written to it.
type tail struct {
	size int

	mutex sync.Mutex
	text  []byte
}

func (t *tail) Write(more []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.text = append(t.text, more...)
	if len(t.text) > 2*t.size {
		t.text = bytes.Clone(t.text[len(t.text)-t.size-1:])
	}
	return len(more), nil
}

// String begins with a whole line, since the redactor would not know the rest of a secret that was cut.
func (t *tail) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if len(t.text) <= t.size {
		return string(t.text)
	}
	_, whole, _ := bytes.Cut(t.text[len(t.text)-t.size-1:], []byte("\n"))
	return string(whole)
}
