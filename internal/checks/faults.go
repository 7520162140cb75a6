package checks

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/pkg/assert"
)

func admissionEntries(snapshot *probe.Snapshot) []probe.Entry {
	return slices.DeleteFunc(snapshot.Called(), func(entry probe.Entry) bool { return entry.Holder.Resource == objects.CRDs })
}

// whileFrozen plants a change in each entry, and holds it there against every other writer while observe runs.
func whileFrozen(ctx context.Context, t *Trial, entries []probe.Entry, plant, undo func(probe.Entry) error, observe func() error) error {
	thaw, err := probe.Freeze(ctx, t.Kube, probe.Holders(entries))
	for _, entry := range entries {
		if err == nil {
			err = plant(entry)
		}
	}
	if err == nil {
		err = observe()
	}
	for _, entry := range entries {
		err = errors.Join(err, undo(entry))
	}
	return errors.Join(err, thaw(ctx))
}

// wakeOwner spares the wait for an owner that looks at the entries only every few minutes.
func wakeOwner(ctx context.Context, t *Trial) error {
	for _, backend := range t.Start.BySecret() {
		if t.Owner.Traits().WakesBySecret {
			if err := t.Kube.Touch(ctx, backend.SecretRef()); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitEntry waits for the repair of an entry, which may come back in another configuration.
func awaitEntry(ctx context.Context, t *Trial, entry probe.Entry, what string, repaired func(now probe.Entry) error) error {
	return t.Kube.Await(ctx, what, t.Timeouts().Repair, func(ctx context.Context) error {
		entries, err := t.Observer.Entries(ctx)
		if err != nil {
			return err
		}
		err = assert.Wanted(entry.String(), "that it is gone")
		for _, now := range entries {
			if now.String() == entry.String() {
				if err = repaired(now); now.Holder == entry.Holder {
					break
				}
			}
		}
		return err
	})
}

// shipped returns the object as the install path applies it, or nil if something else makes it.
func shipped(s *subject.Subject, entry probe.Entry) (*unstructured.Unstructured, error) {
	all, err := s.Path.Objects()
	for _, object := range all {
		if object.GetName() == entry.Holder.Name && strings.ToLower(object.GetKind())+"s" == entry.Holder.Resource.Resource {
			return object, nil
		}
	}
	return nil, err
}

// healsSecret harms each Secret, and waits for it to be whole again. Since a pod can hide the loss
// by serving from memory, it then restarts the pods.
func healsSecret(harm func(context.Context, *Trial, *probe.Backend) error) Body {
	return func(ctx context.Context, t *Trial) (string, error) {
		for _, backend := range t.Start.BySecret() {
			if err := harm(ctx, t, backend); err != nil {
				return "", err
			}
		}
		// Not t.Await, which would nudge the damage into the pods.
		err := t.Kube.Await(ctx, "the Secret to be repaired", t.Timeouts().Repair, func(ctx context.Context) error {
			snapshot, err := t.Observer.Snapshot(ctx)
			if err != nil {
				return err
			}
			return secretsWhole(snapshot)
		})
		if err != nil {
			return "", errors.Join(err, restoreSecrets(ctx, t))
		}
		repaired, err := t.AwaitHealthy(ctx, "admission to work with the repaired Secret")
		if err != nil {
			return "", err
		}
		_, err = restart(ctx, t, repaired, false)
		return "the Secret was repaired, and a restarted pod serves it", err
	}
}

func secretsWhole(snapshot *probe.Snapshot) error {
	for _, backend := range snapshot.Backends {
		if err := subject.SecretValid(backend); err != nil {
			return err
		}
		if ca := backend.Stored(backend.Keys.CA); ca != nil {
			if err := assert.Trusted(backend.Chain(), ca, backend.DNSName(), time.Now()); err != nil {
				return assert.Wanted("Secret "+backend.SecretName+" to hold the CA of its certificate", "%s under %s", pki.Describe(backend.CAs()...), backend.Keys.CA)
			}
		}
	}
	return nil
}

// restoreSecrets puts the Secrets back as the trial found them, which is quicker than a reinstall.
func restoreSecrets(ctx context.Context, t *Trial) error {
	for _, backend := range t.Start.BySecret() {
		secret, api := backend.Secret.DeepCopy(), t.Kube.CoreV1().Secrets(backend.Namespace)
		secret.ResourceVersion, secret.UID, secret.ManagedFields = "", "", nil
		_, err := api.Update(ctx, secret, metav1.UpdateOptions{})
		if apierrors.IsNotFound(err) {
			_, err = api.Create(ctx, secret, metav1.CreateOptions{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// restart rolls the pods of a snapshot, and waits for healthy new ones. With gone, it also waits
// for the old ones to end.
func restart(ctx context.Context, t *Trial, from *probe.Snapshot, gone bool) (*probe.Snapshot, error) {
	if err := t.Restart(ctx); err != nil {
		return nil, err
	}
	return t.Await(ctx, "the restart to finish", t.Timeouts().Converge, subject.Replaced(from.Pods(), gone), t.Healthy)
}

// scaleTo waits for a healthy install with so many pods behind each webhook.
func scaleTo(ctx context.Context, t *Trial, replicas int32) (*probe.Snapshot, error) {
	if err := t.Scale(ctx, replicas); err != nil {
		return nil, err
	}
	return t.AwaitHealthy(ctx, count(int(replicas), "healthy replica", "healthy replicas"))
}
