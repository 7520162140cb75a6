// Package e2e presents hookproof's checks as e2e-framework features, so that they can stand in a
// `go test` suite and be chosen by its filters.
package e2e

import (
	"context"
	"testing"

	"sigs.k8s.io/e2e-framework/pkg/features"
)

// Options says what to run. Only Scenario is needed.
type Options struct {
	// Scenario is the path of a scenario file.
	Scenario string
	// Profile is core, the default, or full.
	Profile string
	// Kubernetes is a minor version, such as 1.34.
	Kubernetes string
	// Artifacts is the folder for reports and diagnostics; by default, artifacts.
	Artifacts string
	// Keep leaves the cluster running, for the next such run to take up.
	Keep bool

	// Kubeconfig names a cluster to use in place of a new one, such as your own suite's.
	Kubeconfig string
	// Registry takes the images that are built for that cluster.
	Registry string
	// Disrupt allows the checks that can fail other people's requests, and generated objects to be stored on that cluster.
	Disrupt bool

	// Shard is K/N, for one part of the profile.
	Shard string
}

// Features returns one feature for each check, named by its id and labelled with its level and
// profile. Run them in order, under t.
//
// The first one that runs makes a cluster and installs the operator. When t ends, the cluster is
// removed and the reports are written. Cancelling ctx ends the run early, and fails t.
func Features(ctx context.Context, t *testing.T, options Options) []features.Feature {
	t.Helper()
	return (&Suite{Options: options}).Features(ctx, t)
}
