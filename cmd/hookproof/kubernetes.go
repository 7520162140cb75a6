package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookproof/hookproof/internal/platform/images"
)

// addRenderVersion gives a command that starts no cluster the flag --k8s.
func addRenderVersion(cmd *cobra.Command, version *string) {
	const usage = "the Kubernetes minor `version` that a chart sees (by default that of run, or the newest that the chart allows)"
	cmd.Flags().Func("k8s", usage, func(given string) error {
		*version = strings.TrimPrefix(given, "v")
		_, err := images.Node(*version)
		return err
	})
	complete(cmd, "k8s", images.KubernetesVersions()...)
}
