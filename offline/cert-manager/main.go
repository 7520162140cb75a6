// Command cert-manager runs one of cert-manager's three components, chosen by its first argument.
// Upstream's main packages are separate modules that cannot be installed; all logic here is theirs.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
)

var components = map[string]func(context.Context, *pflag.FlagSet, []string) error{
	"controller": runController,
	"cainjector": runInjector,
	"webhook":    runWebhook,
}

func main() {
	if len(os.Args) < 2 || components[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: cert-manager controller|cainjector|webhook [flags]")
		os.Exit(2)
	}
	ctrl.SetLogger(klog.Background())
	flags := pflag.NewFlagSet(os.Args[1], pflag.ExitOnError)
	if err := components[os.Args[1]](ctrl.SetupSignalHandler(), flags, os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
