package diagnostics

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/host/artifact"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/redact"
)

func podWith(status corev1.ContainerStatus, logs map[string]string) *objects.PodLogs {
	status.Name = "a"
	return &objects.PodLogs{Logs: logs, Pod: &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "op", UID: "1"},
		Spec:       corev1.PodSpec{InitContainers: []corev1.Container{{Name: "a", Env: []corev1.EnvVar{{Name: "WORD", Value: "swordfish"}}}}},
		Status:     corev1.PodStatus{InitContainerStatuses: []corev1.ContainerStatus{status}},
	}}
}

func TestTheRunThatCrashedIsQuoted(t *testing.T) {
	ended := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}}
	trace := "starting\npanic: boom\n" + strings.Repeat("frame\n", 30)
	for want, pod := range map[string]*objects.PodLogs{
		"[no login for [redacted]]":                        podWith(corev1.ContainerStatus{LastTerminationState: ended}, map[string]string{"a": "starting", "a.previous": "no login for swordfish\n"}),
		"[2 3 4 5 6 7 8 9]":                                podWith(corev1.ContainerStatus{State: ended}, map[string]string{"a": "1\n2\n3\n4\n5\n6\n7\n8\n9\n"}),
		"[panic: boom" + strings.Repeat(" frame", 7) + "]": podWith(corev1.ContainerStatus{State: ended}, map[string]string{"a": trace}),
		"[no such volume]":                                 podWith(corev1.ContainerStatus{}, nil),
		// A crash from before the check says nothing of its failure.
		"[no such volume] ": podWith(corev1.ContainerStatus{Ready: true, LastTerminationState: ended}, map[string]string{"a.previous": "long ago"}),
	} {
		c := newCollector(nil, Scope{Since: time.Now()}, &redact.Redactor{})
		c.addEvents([]corev1.Event{
			{Type: corev1.EventTypeWarning, Reason: "FailedMount", Message: "no such volume", InvolvedObject: corev1.ObjectReference{UID: "1"}},
			{Type: corev1.EventTypeWarning, Reason: "Unhealthy", Message: "of a pod that is gone", InvolvedObject: corev1.ObjectReference{UID: "2"}},
		})
		if err := c.addKept(pod); err != nil {
			t.Fatal(err)
		}
		if got := c.quotes(); len(got) != 1 || fmt.Sprint(got[0].Lines) != strings.TrimSpace(want) {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestWhatBefallsAStoredCaseIsNotQuoted(t *testing.T) {
	c := newCollector(nil, Scope{ForCases: []string{"cases"}}, &redact.Redactor{})
	for _, namespace := range []string{"operator", "cases"} {
		c.events = append(c.events, corev1.Event{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace}, LastTimestamp: metav1.Now(),
			Type: corev1.EventTypeWarning, Reason: "FailedCreate", Message: "in " + namespace,
		})
	}
	if got := c.quotes(); len(got) != 1 || got[0].Lines[0] != "in operator" {
		t.Errorf("got %q", got)
	}
}

func TestAPastFailureHasItsOwnLogAndEvents(t *testing.T) {
	past, dir := podWith(corev1.ContainerStatus{}, map[string]string{"a": "then: swordfish"}), t.TempDir()
	past.Events = []corev1.Event{{Message: "started"}}
	if err := WritePast(dir, past, &redact.Redactor{}); err != nil {
		t.Fatal(err)
	}
	for file, words := range map[string]string{"logs/ns.op.a.earlier.log": "then: [redacted]", "events.txt": "started", "earlier-pods.yaml": "value: left out"} {
		if content, err := os.ReadFile(filepath.Join(dir, file)); err != nil || !strings.Contains(string(content), words) {
			t.Errorf("%s: got %v and %s", file, err, content)
		}
	}
}

// A run refuses a folder with a file that it does not know for its own.
func TestTheLogsOfAPodThatIsGoneAreKnownForOurOwn(t *testing.T) {
	root := t.TempDir()
	gone := &objects.PodLogs{Pod: &corev1.Pod{}, Logs: map[string]string{"manager": "text"}}
	c := newCollector(nil, Scope{}, &redact.Redactor{})
	if err := c.addGone(gone); err != nil {
		t.Fatal(err)
	}
	if err := c.write(filepath.Join(root, "installs")); err != nil {
		t.Fatal(err)
	}
	if err := artifact.CheckDiagnosticNames(root, func(string) bool { return true }); err != nil {
		t.Error(err)
	}
}
