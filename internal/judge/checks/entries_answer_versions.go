package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

// askEachVersion has a converter turn an object of each version into the stored one, unless the API server has had that done.
func (tally *callTally) askEachVersion(ctx context.Context, entry webhooks.Entry, specimens []*explore.Specimen, found *findings) error {
	versions, err := tally.t.Extras().Versions(ctx, entry)
	if err != nil {
		return err
	}
	valid := slices.DeleteFunc(slices.Clone(specimens), func(s *explore.Specimen) bool { return s.Kind.GroupKind() != entry.Kind || len(s.Valid) == 0 })
	for _, kind := range versions {
		if kind.Storage || slices.ContainsFunc(valid, func(s *explore.Specimen) bool { return s.Kind.Version == kind.Version }) {
			continue
		}
		outcome, err := convertFrom(ctx, tally.t, entry, kind, valid)
		switch {
		case errors.As(err, new(check.NotRun)):
			tally.lacksVersion = true
			tally.t.Notef("%s is unproven for %s: %v", entry, kind.Version, err)
		case err != nil:
			return err
		case outcome.Verdict == cases.Accepted && kind.Unserved:
			tally.versions++
			tally.answered.Answered[webhooks.Call{Type: entry.Type(), Name: entry.Name, Operation: webhooks.Convert}]++
		case outcome.Verdict == cases.Accepted:
		case kind.Unserved && lacksVersion(outcome, kind, len(valid) > 0):
			wanted := fmt.Sprintf("%s to convert from %s, which is not served but may be stored", entry, kind.Version)
			advice := "Keep the conversion of this version for as long as the CRD lists it, or migrate the stored objects and take it out of the CRD."
			found.add(entry.String()+kind.Version, remedy.With(assert.Wanted(wanted, "%s", outcome), advice))
		default:
			tally.lacksVersion = true
			tally.t.Notef("%s is unproven for %s, since a generated object met %s", entry, kind.Version, outcome)
		}
	}
	return nil
}

// convertFrom tries several objects, since no API server says which are valid in a version that it does not serve. One success is enough.
func convertFrom(ctx context.Context, t *check.T, entry webhooks.Entry, kind *explore.Kind, valid []*explore.Specimen) (outcome cases.Outcome, err error) {
	apiVersion := kind.GroupVersion().String()
	objects := []map[string]any{asStored(kind, generate.Smallest(kind.GroupVersionKind, kind.Schema))}
	if len(valid) > 0 {
		sample := asStored(kind, valid[0].Best().Case.Object.Object)
		// The API server never asks for this direction, so a converter need not have it.
		older, err := t.Extras().Convert(ctx, entry, sample, apiVersion)
		if err != nil {
			return outcome, err
		}
		objects = append(objects, generate.Path{"apiVersion"}.With(sample, apiVersion))
		if older.Object != nil {
			objects = append(objects, older.Object)
		}
	}
	for _, object := range objects {
		outcome, err = t.Extras().Convert(ctx, entry, object, entry.Kind.WithVersion(entry.StorageVersion).GroupVersion().String())
		if err != nil || outcome.Verdict == cases.Accepted {
			break
		}
	}
	return outcome, err
}

func asStored(kind *explore.Kind, object map[string]any) map[string]any {
	stored := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(object)}
	stored.SetName("sample")
	if kind.Namespaced {
		stored.SetNamespace("default")
	}
	return stored.Object
}

// lacksVersion reports whether a failure is the converter's own, and not the line's. With no valid object to
// start from, the objects may be at fault, so the converter must name the version.
func lacksVersion(outcome cases.Outcome, kind *explore.Kind, hadValid bool) bool {
	_, words, _ := strings.Cut(outcome.Message, " failed: ")
	isRefusal := outcome.Unconvertible() && !strings.HasPrefix(words, "Post ")
	return (isRefusal || outcome.Definite()) && (hadValid || outcome.Failure() == cases.NoHandler || strings.Contains(words, kind.Version))
}
