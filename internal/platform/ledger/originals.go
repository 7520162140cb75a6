package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// The originals hold private keys, so they stay on the cluster, in the namespace that they came from.
const originalsSecret = "hookproof-originals"

// Original is the part of somebody else's object that a run may change.
type Original struct {
	objects.Ref
	Fields [][]string
	// Whole is set if the run may also delete the object.
	Whole bool
	Was   map[string]any
	// Release is set for a workload. With another one there, the stored objects are out of date.
	Release string
	// Managers get their fields back, or the owner's next server-side apply could have a conflict with the run.
	Managers []metav1.ManagedFieldsEntry
}

// Preserve stores the objects as they are now, through a ledger's client, for Restore to put back in this order.
func Preserve(ctx context.Context, client *kube.Client, namespace string, originals []Original) error {
	for i, original := range originals {
		live, err := client.At(original.Ref).Get(ctx, original.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		originals[i].Release, originals[i].Managers = releaseOf(live), live.GetManagedFields()
		was := &unstructured.Unstructured{Object: map[string]any{}}
		// An owner that generates names puts a deleted object back under another.
		originals[i].Whole = original.Whole && live.GetGenerateName() == ""
		if originals[i].Whole {
			was = live
			was.SetResourceVersion("")
			was.SetUID("")
			was.SetManagedFields(nil)
		} else if err := copyFields(was, live.Object, original.Fields); err != nil {
			return err
		}
		originals[i].Was = was.Object
	}
	data, err := json.Marshal(originals)
	if err != nil {
		return err
	}
	_, err = client.CoreV1().Secrets(namespace).Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: originalsSecret, Labels: map[string]string{kube.OwnLabel: "originals"}},
		Data:       map[string][]byte{"originals.json": data},
	}, metav1.CreateOptions{})
	return err
}

// Restore ends the run's writes and its freezes, and puts back what Preserve stored, if anything.
func (l *Ledger) Restore(ctx context.Context) error {
	l.setClosed(true)
	freezes, err := l.labelled(ctx, kube.OwnLabel+"=freeze", objects.PolicyBindings)
	if err := cmp.Or(err, l.removeAll(ctx, freezes)); err != nil {
		return err
	}
	for _, noted := range l.noted() {
		if noted.Resource != objects.Secrets || noted.Name != originalsSecret {
			continue
		}
		if err := l.restoreFrom(ctx, noted.Ref); err != nil {
			return fmt.Errorf("put back what the checks changed, from Secret %s/%s: %w", noted.Namespace, noted.Name, err)
		}
	}
	return nil
}

func (l *Ledger) restoreFrom(ctx context.Context, ref objects.Ref) error {
	stored, err := l.client.CoreV1().Secrets(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil // done already
	} else if err != nil {
		return err
	}
	var originals []Original
	errs := []error{json.Unmarshal(stored.Data["originals.json"], &originals)}
	for _, original := range originals {
		if original.Release == "" {
			continue
		}
		if live, err := l.client.At(original.Ref).Get(ctx, original.Name, metav1.GetOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return err
		} else if err != nil || releaseOf(live) != original.Release {
			return fmt.Errorf("%s has been upgraded or removed since, so nothing was put back; delete that Secret to go on without it", original.Ref)
		}
	}
	for _, original := range originals {
		errs = append(errs, retry.OnError(untilThawed, isPassing, func() error {
			if err := l.putBack(ctx, original); err != nil {
				return err
			}
			return l.client.RestoreManagers(ctx, original.Ref, original.Managers)
		}))
	}
	if err := errors.Join(append(errs, l.refreshPods(ctx, ref.Namespace, originals))...); err != nil {
		return err
	}
	return l.client.Delete(ctx, ref)
}

// untilThawed outlasts a freeze that has just been removed, which still denies anybody but the user who made it.
var untilThawed = wait.Backoff{Steps: 50, Duration: 100 * time.Millisecond, Jitter: 1}

func isPassing(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsInvalid(err)
}

func (l *Ledger) putBack(ctx context.Context, original Original) error {
	api := l.client.At(original.Ref)
	live, err := api.Get(ctx, original.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && original.Whole:
		_, err = api.Create(ctx, &unstructured.Unstructured{Object: original.Was}, metav1.CreateOptions{})
		return err
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return err
	}
	if err := copyFields(live, original.Was, original.Fields); err != nil {
		return err
	}
	unstructured.RemoveNestedField(live.Object, "metadata", "annotations", kube.TouchedAnnotation)
	_, err = api.Update(ctx, live, metav1.UpdateOptions{})
	return err
}

// refreshPods has the kubelet mount the restored Secrets at once, and leaves no annotation behind.
func (l *Ledger) refreshPods(ctx context.Context, namespace string, originals []Original) error {
	pods, err := l.client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		mounts := func(original Original) bool {
			return original.Resource == objects.Secrets && slices.Contains(objects.MountedSecrets(&pod), original.Name)
		}
		if !slices.ContainsFunc(originals, mounts) && pod.Annotations[kube.TouchedAnnotation] == "" {
			continue
		}
		ref := objects.PodRef(&pod)
		err := cmp.Or(l.client.Touch(ctx, ref), l.client.Patch(ctx, ref, types.MergePatchType, kube.Nested(nil, "metadata", "annotations", kube.TouchedAnnotation)))
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// releaseOf is empty for an object that runs no pods.
func releaseOf(object *unstructured.Unstructured) (release string) {
	for _, container := range objects.Containers(object) {
		release += fmt.Sprintln(object.GetUID(), container.Text("image"))
	}
	return release
}

func copyFields(into *unstructured.Unstructured, from map[string]any, fields [][]string) error {
	for _, field := range fields {
		if value, found, _ := unstructured.NestedFieldNoCopy(from, field...); !found {
			unstructured.RemoveNestedField(into.Object, field...)
		} else if err := unstructured.SetNestedField(into.Object, value, field...); err != nil {
			return err
		}
	}
	return nil
}
