package diagnostics

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/pkg/report"
)

// Limits, so that the quotes fit a terminal.
const (
	maxQuotes  = 3
	quoteLines = 8
	lineLength = 400
)

// quotes returns the last lines of the containers that crashed, or with no crash the warnings about pods that are not up.
func (c *collector) quotes() []report.Quote {
	quotes := c.crashes()
	if len(quotes) == 0 {
		quotes = c.warnings()
	}
	return append(quotes[:min(len(quotes), maxQuotes)], c.panics()...)
}

// crashes quotes each container once, however many replicas or attempts of a Job it has crashed in.
func (c *collector) crashes() (quotes []report.Quote) {
	quoted := map[string]bool{}
	for _, logs := range c.pods {
		pod := logs.Pod
		if slices.Contains(c.scope.ForCases, pod.Namespace) {
			continue
		}
		for _, status := range objects.ContainerStatuses(pod) {
			end, log := objects.Crash(status)
			container := pod.Namespace + "/" + pod.GenerateName + "/" + status.Name
			if end == nil || pod.DeletionTimestamp != nil || quoted[container] {
				continue
			}
			isOver := status.Ready || pod.Status.Phase == corev1.PodFailed
			if isOver && c.isOld(end.FinishedAt.Time) {
				continue
			}
			quoted[container] = true
			from := fmt.Sprintf("container %s of pod %s, which exited with status %d (%s)", status.Name, pod.Name, end.ExitCode, end.Reason)
			quotes = append(quotes, c.quote(from, logs.Logs[log]))
		}
	}
	return quotes
}

// isOld allows for stamps in whole seconds.
func (c *collector) isOld(stamp time.Time) bool { return stamp.Before(c.scope.Since.Add(-time.Second)) }

// warnings quotes the latest of each reason.
func (c *collector) warnings() (quotes []report.Quote) {
	quoted := map[string]bool{}
	for _, event := range slices.Backward(c.events) {
		if slices.Contains(c.scope.ForCases, event.Namespace) {
			continue
		}
		about := event.InvolvedObject
		holdsUp := func(logs *objects.PodLogs) bool {
			pod := logs.Pod
			isDown := pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded && !objects.IsReady(pod)
			return pod.UID == about.UID && isDown && objects.StillWarns(pod, event)
		}
		isCurrent := slices.ContainsFunc(c.pods, holdsUp) || event.Reason == "FailedCreate" && !c.isOld(objects.LastSeen(event))
		if event.Type == corev1.EventTypeWarning && isCurrent && !quoted[event.Reason] {
			quoted[event.Reason] = true
			quotes = append(quotes, c.quote(fmt.Sprintf("the event %s of %s %s", event.Reason, about.Kind, about.Name), event.Message))
		}
	}
	return quotes
}

// quote redacts before it cuts, since a part of a secret would not be known for one.
func (c *collector) quote(from, text string) report.Quote {
	var lines []string
	start := -1
	for line := range strings.Lines(c.redactor.Text(text)) {
		// Go says why it ends at the top of a long stack trace.
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			start = len(lines)
		}
		if strings.TrimSpace(line) != "" {
			lines = append(lines, fmt.Sprintf("%.*s", lineLength, strings.TrimRight(line, "\r\n")))
		}
	}
	if start < 0 {
		start = max(0, len(lines)-quoteLines)
	}
	return report.Quote{From: from, Lines: lines[start:min(len(lines), start+quoteLines)]}
}
