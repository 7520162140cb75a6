// Package install says what an install path can do, and holds what the paths share.
package install

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/addons"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/assert"
)

// The namespaces of a scenario that names none, and of the check `relocatable`.
const (
	DefaultNamespace   = "operator-system"
	RelocatedNamespace = "moved-elsewhere"
)

// HookAnnotation marks an object that Helm makes at an event, and that is no part of the release.
const HookAnnotation = objects.HookAnnotation

// Path is one way of installing the scenario's operator. Its methods make one attempt, and do not
// wait for pods unless the tool itself would.
type Path interface {
	Describe() Description
	// Prepare readies the cluster for the install. Its failure is not the operator's.
	Prepare(context.Context, addons.Cluster) error
	// Objects are what the path ships: as last installed or, before that, as rendered without a cluster.
	Objects() ([]*unstructured.Unstructured, error)
	// Entries are the webhook entries that those objects ask for.
	Entries() (webhooks.Entries, error)

	Install(context.Context, *kube.Client) error
	// InstallEarlier installs the scenario's earlier release, for Upgrade to start from.
	InstallEarlier(context.Context, *kube.Client) error
	Upgrade(context.Context, *kube.Client) error
	Reapply(context.Context, *kube.Client) error
	Uninstall(context.Context, *kube.Client) error
	// Done returns nil once the path's own machinery has finished with the last request.
	Done(context.Context, *kube.Client) error

	Scaler
	// Relocated is the same release in RelocatedNamespace and, where the path has one, under another name.
	Relocated() (Path, error)
}

// Chart is a Path that Helm installs.
type Chart interface {
	// InstallAndWait is `helm install --wait`.
	InstallAndWait(context.Context, *kube.Client) error
	// ReapplyByForce is `helm upgrade --force-conflicts`, as Flux runs it.
	ReapplyByForce(context.Context, *kube.Client) error
	// RenderAlone is `helm template`, which finds nothing with lookup. Sync applies such a render over the release.
	RenderAlone(context.Context, *kube.Client) ([]*unstructured.Unstructured, error)
	Sync(context.Context, *kube.Client) error
	// RenderAgain is Objects before an install, rendered anew.
	RenderAgain() ([]*unstructured.Unstructured, error)
}

// Reversible is a Path that can go back to the earlier release after an upgrade.
type Reversible interface {
	Rollback(context.Context, *kube.Client) error
}

// Setting is what a path is given besides the scenario.
type Setting struct {
	Edits *Edits
	// Kubernetes is the minor version that a chart sees when it is rendered without a cluster, such as 1.34.
	// The default is hookproof's, or another if the chart's kubeVersion rules that out.
	Kubernetes string
}

// Scaler changes a workload in the way that its users would have to.
type Scaler interface {
	Scale(ctx context.Context, client *kube.Client, workload objects.Ref, replicas int32) error
	Restart(ctx context.Context, client *kube.Client, workload objects.Ref) error
}

// Description is what is known of a path before any cluster exists.
type Description struct {
	Name      string
	Namespace string
	Digest    string
	Addons    []addons.Addon
	// HelmVersion and Kubernetes are for a chart: Helm's major version, and the minor version that a render sees without a cluster.
	HelmVersion int
	Kubernetes  string
	// Lacks says, for each ability that the path does not have, why not.
	Lacks map[Ability]string
	// WatchesOwnNamespace is set if the webhooks act in Namespace alone.
	WatchesOwnNamespace bool
	// Builds names an image that the path itself has to make, if any.
	Builds string
	// MadeByCluster are the objects outside Namespace that the cluster, and not the path, will make.
	MadeByCluster []objects.Ref
	// Values are those that the scenario gives a chart. They can be secret, and are only to be read.
	Values map[string]any
	// Secrets are values that the path is given and that must reach no artifact.
	Secrets [][]byte
}

// Ability is something that a path may or may not be able to do.
type Ability int

// A check skips where its ability is lacking.
const (
	// Installs covers applying again and uninstalling too.
	Installs Ability = iota
	Relocates
)

// Mistake is an error of the scenario that shows only during the install. It is not the operator's.
type Mistake struct{ Err error }

func (m Mistake) Error() string { return m.Err.Error() }

// Unavailable says that a chart or a bundle could not be fetched, which is no mistake of the call.
type Unavailable struct{ Err error }

func (u Unavailable) Error() string { return u.Err.Error() }

// Direct scales and restarts as kubectl does, for the paths that leave workloads alone once applied.
type Direct struct{}

// Prepare has nothing to do.
func (Direct) Prepare(context.Context, addons.Cluster) error { return nil }

// Done holds at once.
func (Direct) Done(context.Context, *kube.Client) error { return nil }

// Scale sets the workload's replicas. A DaemonSet has none, so it is stopped by a selector that no node matches.
func (Direct) Scale(ctx context.Context, client *kube.Client, workload objects.Ref, replicas int32) error {
	if workload.Resource == objects.DaemonSets {
		selector := map[string]any{kube.StoppedLabel: nil}
		if replicas == 0 {
			selector[kube.StoppedLabel] = "true"
		}
		return client.Patch(ctx, workload, types.MergePatchType, kube.Nested(selector, "spec", "template", "spec", "nodeSelector"))
	}
	return client.Patch(ctx, workload, types.MergePatchType, kube.Nested(replicas, "spec", "replicas"))
}

// Restart starts a rollout.
func (Direct) Restart(ctx context.Context, client *kube.Client, workload objects.Ref) error {
	return client.Patch(ctx, workload, types.MergePatchType, kube.Nested(RestartAnnotation(), "spec", "template", "metadata", "annotations"))
}

// RestartAnnotation makes a pod template differ from the last one.
func RestartAnnotation() map[string]string {
	return map[string]string{"kubectl.kubernetes.io/restartedAt": time.Now().Format(time.RFC3339Nano)}
}

// Digest identifies a set of files by their names and contents.
func Digest(files map[string][]byte) string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_, _ = fmt.Fprintf(sum, "%q %x\n", name, sha256.Sum256(files[name])) // a hash never fails
	}
	return fmt.Sprintf("sha256:%x", sum.Sum(nil))
}

// RunsAtInstall reports whether an install has to wait for the object's pods.
func RunsAtInstall(object *unstructured.Unstructured) bool {
	if hook := object.GetAnnotations()[HookAnnotation]; hook != "" {
		return strings.Contains(hook, "-install")
	}
	replicas, set, _ := unstructured.NestedInt64(object.Object, "spec", "replicas")
	return slices.Contains([]string{"Deployment", "StatefulSet", "ClusterServiceVersion"}, object.GetKind()) && (!set || replicas > 0)
}

// EntriesOf reads the entries of a path whose objects are applied as they are. It leaves out the
// hooks that an install does not leave on the cluster.
func EntriesOf(path Path) (webhooks.Entries, error) {
	shipped, err := path.Objects()
	if err != nil {
		return nil, err
	}
	return webhooks.EntriesOf(slices.DeleteFunc(slices.Clone(shipped), IsPassingHook)...)
}

// IsPassingHook holds for a hook that an install does not leave on the cluster.
func IsPassingHook(object *unstructured.Unstructured) bool {
	annotations := object.GetAnnotations()
	if annotations[HookAnnotation] == "" {
		return false
	}
	return !RunsAtInstall(object) || strings.Contains(annotations["helm.sh/hook-delete-policy"], "hook-succeeded")
}

// PlaysNoPart holds for the hooks of other events than an install, and for a configuration that is deleted after it.
func PlaysNoPart(object *unstructured.Unstructured) bool {
	hooks := object.GetAnnotations()[HookAnnotation]
	isAtInstall := hooks == "" || strings.Contains(hooks, "-install")
	return !isAtInstall || webhooks.IsHolder(object.GetKind()) && IsPassingHook(object)
}

// Blame makes a step's error a judgment on the package, unless the request never got a hearing.
func Blame(wanted string, err error) error {
	// A wait for the operator that runs out may cut a request off too.
	if errors.As(err, new(*url.Error)) && !errors.Is(err, context.DeadlineExceeded) || apierrors.IsTooManyRequests(err) {
		return err
	}
	blamed := assert.Wanted(wanted, "%v", err)
	if fieldConflict.MatchString(err.Error()) {
		return remedy.With(webhooks.FieldConflict{Err: blamed}, webhooks.LeaveFieldOut)
	}
	return blamed
}

// fieldConflict is the API server's wording. Helm joins the errors of several objects into one.
var fieldConflict = regexp.MustCompile(`Apply failed with \d+ conflict`)
