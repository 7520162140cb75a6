package faults

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// Undos are taken back in reverse order, each whatever becomes of the others.
type Undos []Undo

// Undo runs them all.
func (list Undos) Undo(ctx context.Context) (err error) {
	for i := len(list) - 1; i >= 0; i-- {
		if list[i] != nil {
			err = errors.Join(err, list[i](ctx))
		}
	}
	return err
}

// ReplaceBundle overwrites the entry's caBundle.
func ReplaceBundle(ctx context.Context, client *kube.Client, entry webhooks.Entry, bundle []byte) (Undo, error) {
	handBack, err := noteManagers(ctx, client, entry.Holder)
	if err != nil {
		return nil, err
	}
	putBack := func(ctx context.Context) error { return setBundle(ctx, client, entry, entry.Bundle()) }
	return Undos{handBack, putBack}.Undo, setBundle(ctx, client, entry, bundle)
}

func setBundle(ctx context.Context, client *kube.Client, entry webhooks.Entry, bundle []byte) error {
	if entry.Type() == webhooks.Conversion {
		return client.Patch(ctx, entry.Holder, types.MergePatchType, kube.Nested(bundle, "spec", "conversion", "webhook", "clientConfig", "caBundle"))
	}
	return patchEntry(ctx, client, entry, kube.Nested(bundle, "clientConfig", "caBundle"))
}

// noteManagers returns an undo that gives an object's fields back to their present managers.
func noteManagers(ctx context.Context, client *kube.Client, ref objects.Ref) (Undo, error) {
	live, err := client.At(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) error { return client.RestoreManagers(ctx, ref, live.GetManagedFields()) }, nil
}

// MisdirectRules points the entry's rules at a resource that does not exist.
func MisdirectRules(ctx context.Context, client *kube.Client, entry webhooks.Entry) (Undo, error) {
	handBack, err := noteManagers(ctx, client, entry.Holder)
	if err != nil {
		return nil, err
	}
	edited := entry.DeepCopy()
	for i := range edited.Rules {
		edited.Rules[i].Resources = []string{"edited-by-hookproof"}
	}
	putBack := func(ctx context.Context) error {
		return patchEntry(ctx, client, entry, map[string]any{"rules": entry.Rules})
	}
	return Undos{handBack, putBack}.Undo, patchEntry(ctx, client, entry, map[string]any{"rules": edited.Rules})
}

func patchEntry(ctx context.Context, client *kube.Client, entry webhooks.Entry, fields map[string]any) error {
	fields["name"] = entry.Name
	return client.Patch(ctx, entry.Holder, types.StrategicMergePatchType, kube.Nested([]any{fields}, "webhooks"))
}

// Delete removes an object. Its undo puts it back, unless somebody else has.
func Delete(ctx context.Context, client *kube.Client, ref objects.Ref) (Undo, error) {
	saved, err := client.At(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	saved.SetResourceVersion("")
	saved.SetUID("")
	undo := func(ctx context.Context) error {
		if _, err := client.At(ref).Create(ctx, saved, metav1.CreateOptions{}); err != nil {
			return utilerrors.FilterOut(err, apierrors.IsAlreadyExists)
		}
		return client.RestoreManagers(ctx, ref, saved.GetManagedFields())
	}
	return undo, client.Delete(ctx, ref)
}

// DamageSecret overwrites some keys of a Secret.
func DamageSecret(ctx context.Context, client *kube.Client, secret *corev1.Secret, data map[string][]byte) (Undo, error) {
	ref := objects.SecretRef(secret.Namespace, secret.Name)
	return RestoreSecret(client, secret), client.Patch(ctx, ref, types.MergePatchType, kube.Nested(data, "data"))
}

// DeleteSecret removes a Secret. Its undo also replaces one that has been made badly since.
func DeleteSecret(ctx context.Context, client *kube.Client, secret *corev1.Secret) (Undo, error) {
	return RestoreSecret(client, secret), client.Delete(ctx, objects.SecretRef(secret.Namespace, secret.Name))
}

// RestoreSecret returns an undo that puts a Secret back as it is given.
func RestoreSecret(client *kube.Client, secret *corev1.Secret) Undo {
	saved := secret.DeepCopy()
	managers := saved.ManagedFields
	saved.ResourceVersion, saved.UID, saved.ManagedFields = "", "", nil
	return func(ctx context.Context) error {
		api := client.CoreV1().Secrets(saved.Namespace)
		_, err := api.Update(ctx, saved, metav1.UpdateOptions{})
		if apierrors.IsNotFound(err) {
			_, err = api.Create(ctx, saved, metav1.CreateOptions{})
		}
		if err != nil {
			return err
		}
		return client.RestoreManagers(ctx, objects.SecretRef(saved.Namespace, saved.Name), managers)
	}
}

// Planting gathers the writes of one fault.
type Planting struct {
	undos Undos
	err   error
}

// Add takes the result of one write. Its undo may be nil.
func (p *Planting) Add(undo Undo, err error) {
	p.undos, p.err = append(p.undos, undo), cmp.Or(p.err, err)
}

// Finish returns the undo of them all. If one has failed, it takes the others back.
func (p *Planting) Finish(ctx context.Context) (Undo, error) {
	if p.err != nil {
		return nil, errors.Join(p.err, p.undos.Undo(ctx))
	}
	return p.undos.Undo, nil
}

// DropConverted adds an empty line to each conversion entry's bundle. At any change of a CRD's spec, the API server makes its cache anew.
func DropConverted(ctx context.Context, client *kube.Client, entries webhooks.Entries) error {
	for _, entry := range entries.OfType(webhooks.Conversion) {
		handBack, err := noteManagers(ctx, client, entry.Holder)
		if err != nil {
			return err
		}
		if err := setBundle(ctx, client, entry, append(slices.Clone(entry.Bundle()), '\n')); err != nil {
			return err
		}
		if err := handBack(ctx); err != nil {
			return err
		}
	}
	return nil
}
