package checks

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var rendersStably = &check.Check{
	ID: "renders-stably", Level: check.Recommended, Effect: check.Disrupts, Revision: 2, Needs: needsWorking("reapply-keeps-trust"),
	Holds:      "Two renders with no cluster give the same certificates and bundles, and admission works after such a render is applied over the release.",
	How:        "Renders as Argo CD and `helm template` do: `lookup` finds nothing, and each is a first install. It compares the webhooks' Secrets and every caBundle. Then it applies a render, and runs the hooks of both installs and upgrades.",
	Why:        "Argo CD renders anew at each sync. A certificate that differs each time is always out of sync, and each sync breaks trust until the pods follow.",
	InTheField: "A template calls genCA, and keeps the result only through `lookup`.",
	Remedy:     "Have something on the cluster make the certificate: the operator, a hook Job that keeps an existing one, or cert-manager.",
	Skip:       unlessChart,
	Steps: []check.Step{
		{Name: "same", Run: rendersTheSame},
		{Name: "applied", Run: func(ctx context.Context, t *check.T) (string, error) {
			err := applyAgain(ctx, t, check.Sync{}, "the sync")
			return "a render was applied over the release, and " + works(t), err
		}},
	},
}

func rendersTheSame(ctx context.Context, t *check.T) (string, error) {
	first, err := t.Act(ctx, check.Render{})
	if err != nil {
		return "", err
	}
	second, err := t.Act(ctx, check.Render{})
	if err != nil {
		return "", err
	}
	for _, ref := range t.Start.SecretRefs() {
		before, after := renderedSecret(first.Rendered, ref), renderedSecret(second.Rendered, ref)
		for _, key := range slices.Sorted(maps.Keys(before)) {
			if bytes.Contains(before[key], []byte("-----BEGIN")) && !bytes.Equal(before[key], after[key]) {
				return "", assert.Wanted("the same certificates from two renders", "another %s in the Secret %s each time", key, ref.Name)
			}
		}
	}
	before, beforeErr := webhooks.EntriesOf(first.Rendered...)
	after, afterErr := webhooks.EntriesOf(second.Rendered...)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return "", fmt.Errorf("read the render: %w", err)
	}
	for _, entry := range before {
		if again, _ := after.Find(entry); !bytes.Equal(entry.Bundle(), again.Bundle()) {
			return "", assert.Wanted("the same caBundle from two renders", "another for %s each time", entry)
		}
	}
	return "two renders gave the same certificates and bundles", nil
}

// renderedSecret returns the Secret's values, or none if the chart does not ship it.
func renderedSecret(rendered []*unstructured.Unstructured, ref objects.Ref) map[string][]byte {
	values := map[string][]byte{}
	for _, object := range rendered {
		if object.GetKind() != "Secret" || object.GetName() != ref.Name {
			continue
		}
		encoded, _, _ := unstructured.NestedStringMap(object.Object, "data")
		for key, value := range encoded {
			values[key], _ = base64.StdEncoding.DecodeString(value) // the install has taken it
		}
		plain, _, _ := unstructured.NestedStringMap(object.Object, "stringData")
		for key, value := range plain {
			values[key] = []byte(value)
		}
	}
	return values
}
