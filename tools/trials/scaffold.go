package main

import (
	"context"
	"encoding/base64"
	"slices"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// scaffoldNotices applies the rule of the usual scaffolded test: the pod is Ready, the Secret exists,
// and the caBundles together are longer than 10 characters. The parts that would fail a healthy
// operator of the same design, one with no Secret, with only policies or with webhooks off, are left out.
func scaffoldNotices(ctx context.Context, o *operator.Operator) (bool, error) {
	snapshot, err := o.Observe(ctx)
	if err != nil {
		return false, err
	}
	if snapshot.HasOnlyPolicies() {
		return false, nil
	}
	if !slices.ContainsFunc(snapshot.AllPods(), objects.IsReady) {
		return true, nil
	}
	s := o.Facts().Scenario
	if !s.Webhooks {
		return false, nil
	}
	characters := 0
	for _, entry := range snapshot.Entries {
		characters += base64.StdEncoding.EncodedLen(len(entry.Bundle()))
	}
	secretMissing := slices.ContainsFunc(snapshot.Backends, func(backend *webhooks.Backend) bool { return backend.Secret == nil })
	return characters <= 10 || secretMissing && s.Certificates.Secret != scenario.NoSecret, nil
}
