package check

import (
	"context"
	"errors"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

// remedyFor returns nothing where a failure does not show its cause.
func (c *Check) remedyFor(err error) string {
	switch {
	case c.RemedyIf != nil && c.RemedyIf.MatchString(err.Error()):
		return c.Remedy
	case c.RemedyIf != nil, remedy.IsUnknown(err), remedy.Of(err) != "":
		return remedy.Of(err)
	}
	return c.Remedy
}

// MissingSecret matches the kubelet's words for a Secret that a volume or a variable needs.
const MissingSecret = `secrets? "[^"]+" not found`

var installCauses = []struct {
	shownBy *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`(FailedMount|CreateContainerConfigError).*` + MissingSecret), "Make the Secret before the pod needs it, or in an init container with an optional volume."},
	{regexp.MustCompile(`failed calling webhook.*(connection refused|no endpoints available|service "[^"]+" not found)`), "Apply the objects that a webhook must admit only once it serves, in a later hook or release."},
}

// Act is the operator's. A plain install can fail in many ways that have nothing to do with the check
// that makes it, so such a failure gets a remedy only for a cause that it shows.
func (t *T) Act(ctx context.Context, action Action) (*Record, error) {
	record, err := t.Operator.Act(ctx, action)
	install, isInstall := action.(Install)
	isPlain := isInstall && !install.Elsewhere && !install.OverLeftovers && !install.Wait
	if err == nil || !isPlain || remedy.Of(err) != "" {
		return record, err
	}
	for _, cause := range installCauses {
		if cause.shownBy.MatchString(err.Error()) {
			return record, remedy.With(err, cause.advice)
		}
	}
	return record, remedy.Unknown(err)
}

// unlessSymptom keeps a failed install from failing the checks that read as well. Where the pods run
// and are only not Ready, those checks still report what else they find, since that is often the cause.
func (e *Executor) unlessSymptom(err error, t *T) error {
	if !e.installFailed || t.check.Effect != Reads || t.Start == nil || !errors.As(err, new(*assert.Mismatch)) {
		return err
	}
	if remedy.IsUnknown(err) || !hasStarted(t.Start) {
		return NotRun("the install failed, and this may only follow from that: " + err.Error())
	}
	return err
}

// hasStarted reports whether there are workloads, and each has a pod that has come up and stayed up.
func hasStarted(snapshot *webhooks.Snapshot) bool {
	isDown := func(workload webhooks.Workload) bool {
		return workload.Pending != "" && !slices.ContainsFunc(workload.Pods, staysUp)
	}
	return len(snapshot.Workloads) > 0 && !slices.ContainsFunc(snapshot.Workloads, isDown)
}

func staysUp(pod *corev1.Pod) bool {
	isDown := func(status corev1.ContainerStatus) bool {
		return status.State.Running == nil || status.RestartCount > 0
	}
	return objects.IsReady(pod) || pod.Status.Phase == corev1.PodRunning && !slices.ContainsFunc(pod.Status.ContainerStatuses, isDown)
}
