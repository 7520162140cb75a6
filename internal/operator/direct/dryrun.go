package direct

import (
	"context"
	"errors"
	"fmt"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/hookproof/hookproof/internal/model/cases"
)

// dryRun is one request on its way through the API server's steps.
type dryRun struct {
	admitter *Admitter
	view     *view

	sent            *cases.Case
	base            func() (cases.Outcome, error)
	unmasks         bool
	kind            *kind
	version         schema.GroupVersionKind
	resource        schema.GroupVersionResource
	namespace       string
	namespaceLabels map[string]string

	// object is nil in a deletion, and old in a creation. Neither is changed in place once an entry has seen it.
	object, old                   *unstructured.Unstructured
	warnings, changedBy, deniedBy []string
	isSpoiled                     bool
}

// hiddenFailure is a failed call that failurePolicy Ignore would hide.
type hiddenFailure struct{ error }

func (r *dryRun) outcome(ctx context.Context) (cases.Outcome, error) {
	err := r.run(ctx)
	outcome := cases.Outcome{Verdict: cases.Accepted}
	switch {
	case ctx.Err() != nil:
		return cases.Outcome{}, context.Cause(ctx)
	case errors.Is(err, ErrNoLine):
		return cases.Outcome{}, err
	case err != nil:
		outcome = cases.Classify(err.Error())
	case r.object != nil:
		outcome.Object = r.object.Object
	}
	outcome.Direct, outcome.Unvalidated, outcome.Spoiled = true, !r.kind.isCustom(), r.isSpoiled
	outcome.Warnings, outcome.ChangedBy, outcome.DeniedBy = r.warnings, r.changedBy, r.deniedBy
	outcome.Hidden = errors.As(err, &hiddenFailure{})
	return outcome, nil
}

// run returns the error that the API server would.
func (r *dryRun) run(ctx context.Context) error {
	if err := r.receive(); err != nil {
		return err
	}
	received := r.object
	if err := r.mutate(ctx); err != nil {
		return err
	}
	if r.sent.Deletes {
		return r.validate(ctx)
	}
	var errs field.ErrorList
	r.object, errs = r.complete(ctx, r.object)
	if len(errs) > 0 {
		if len(r.changedBy) > 0 {
			_, unmutated := r.complete(ctx, received)
			r.isSpoiled = len(unmutated) == 0
		}
		return apierrors.NewInvalid(r.version.GroupKind(), r.object.GetName(), errs)
	}
	if err := r.validate(ctx); err != nil {
		return err
	}
	return r.store(ctx)
}

// receive sets the object and the old one as the first mutator is to see them.
func (r *dryRun) receive() error {
	if r.base != nil {
		stored, err := r.base()
		if err != nil {
			return noLine(err)
		}
		if stored.Object == nil {
			return errors.New(cases.WithoutBase(r.sent.Base, stored).Message)
		}
		r.old = &unstructured.Unstructured{Object: stored.Object}
	}
	if r.sent.Deletes {
		return nil
	}
	body, err := r.body()
	if err != nil {
		return noLine(err)
	}
	r.object = &unstructured.Unstructured{}
	if err := json.Unmarshal(body, &r.object.Object); err != nil {
		return noLine(err)
	}
	r.object.SetNamespace(r.namespace)
	if r.old != nil {
		r.object.SetName(r.old.GetName())
	}
	if err := r.kind.strategies[r.version.Version].decode(r.object); err != nil {
		return fmt.Errorf("%s in version %q cannot be handled as a %[1]s: %[3]w", r.version.Kind, r.version.Version, err)
	}
	return nil
}

// readBack returns a base that an earlier release has stored, as the API server would read it today.
func (r *dryRun) readBack(base *cases.Case) (cases.Outcome, error) {
	object := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(base.StoredAs)}
	object.SetName(base.Name())
	object.SetNamespace(r.namespace)
	object.SetUID(uuid.NewUUID())
	object.SetCreationTimestamp(metav1.Now())
	object.SetResourceVersion("1")
	object.SetGeneration(1)
	err := errors.Join(r.kind.prune(object), r.kind.strategies[r.version.Version].afterPatch(object))
	return cases.Outcome{Verdict: cases.Accepted, Object: object.Object}, err
}

// body is the object as JSON. An update is the difference from its base, applied to what is stored, as it is through the API server.
func (r *dryRun) body() ([]byte, error) {
	wanted, err := json.Marshal(r.sent.Object.Object)
	if err != nil || r.old == nil {
		return wanted, err
	}
	base, baseErr := json.Marshal(r.sent.Base.Object.Object)
	stored, storedErr := json.Marshal(r.old.Object)
	patch, err := jsonpatch.CreateMergePatch(base, wanted)
	if err := errors.Join(baseErr, storedErr, err); err != nil {
		return nil, err
	}
	return jsonpatch.MergePatch(stored, patch)
}

// complete returns a copy with what the API server sets between mutation and validation, and what the schema says of it.
func (r *dryRun) complete(ctx context.Context, mutated *unstructured.Unstructured) (*unstructured.Unstructured, field.ErrorList) {
	object := mutated.DeepCopy()
	if r.old == nil {
		object.SetUID(uuid.NewUUID())
		object.SetCreationTimestamp(metav1.Now())
	}
	if object.GetName() == "" && object.GetGenerateName() != "" {
		object.SetName(names.SimpleNameGenerator.GenerateName(object.GetGenerateName()))
	}
	strategy := r.kind.strategies[r.version.Version]
	strategy.prepare(object, r.old)
	return object, strategy.validate(ctx, object, r.old)
}

// store encodes the object for storage and decodes it again, as a dry run does.
func (r *dryRun) store(ctx context.Context) error {
	if !r.kind.isCustom() {
		return nil
	}
	stored, err := r.convert(ctx, r.object, r.kind.storage)
	if err != nil {
		return err
	}
	if err := errors.Join(r.kind.prune(stored), r.kind.strategies[r.kind.storage].afterPatch(stored)); err != nil {
		return err
	}
	r.object, err = r.convert(ctx, stored, r.version.Version)
	if err != nil || r.object == stored {
		return err
	}
	return r.kind.prune(r.object)
}

// convert returns the object itself if it is nil, or has the version already.
func (r *dryRun) convert(ctx context.Context, object *unstructured.Unstructured, version string) (*unstructured.Unstructured, error) {
	apiVersion := schema.GroupVersion{Group: r.version.Group, Version: version}.String()
	if object == nil || object.GetAPIVersion() == apiVersion {
		return object, nil
	}
	if !r.kind.isConverted {
		relabelled := object.DeepCopy()
		relabelled.SetAPIVersion(apiVersion)
		return relabelled, nil
	}
	for _, entry := range r.view.converters {
		if entry.Kind == r.version.GroupKind() {
			converted, err := r.admitter.callConverter(ctx, entry, object.Object, apiVersion)
			return &unstructured.Unstructured{Object: converted}, err
		}
	}
	return nil, fmt.Errorf("%w: the converter of %s is not the operator's", ErrNoLine, r.version.Kind)
}
