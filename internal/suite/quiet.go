package suite

import (
	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
)

// SilenceLibraries stops client-go from logging. Its watches complain whenever a cluster goes away,
// and whatever matters comes back as an error. It is for a main function to call.
func SilenceLibraries() { klog.SetLogger(logr.Discard()) }
