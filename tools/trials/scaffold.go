package main

import (
	"context"
	"encoding/base64"
	"slices"

	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// scaffoldNotices applies the rule of the usual scaffolded test: the pod is Ready, the Secret exists,
// and the caBundles together are longer than 10 characters. The parts that would fail a healthy
// operator of the same design, one with no Secret or with webhooks off, are left out.
func scaffoldNotices(ctx context.Context, operator *subject.Subject) (bool, error) {
	workloads, err := operator.Observer.Workloads(ctx)
	if err != nil {
		return false, err
	}
	pods, err := operator.Observer.PodsOf(ctx, workloads...)
	if err != nil || !slices.ContainsFunc(pods, objects.IsReady) {
		return err == nil, err
	}
	if !operator.Scenario.Webhooks {
		return false, nil
	}
	snapshot, err := operator.Observer.Snapshot(ctx)
	if err != nil {
		return false, err
	}
	characters := 0
	for _, entry := range snapshot.Entries {
		characters += base64.StdEncoding.EncodedLen(len(entry.Bundle()))
	}
	secretMissing := slices.ContainsFunc(snapshot.Backends, func(backend *probe.Backend) bool { return backend.Secret == nil })
	return characters <= 10 || secretMissing && operator.Certificates.Secret != scenario.NoSecret, nil
}
