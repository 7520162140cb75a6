// Package process has a command outlive its signals until it has cleaned up.
package process

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/hookproof/hookproof/internal/host/detach"
	"github.com/hookproof/hookproof/internal/operator/install"
)

// Own is for a main function to call. It returns a context that ends when the process is told
// to, and sees to it that nothing else ends the process before it has removed its clusters.
func Own() (context.Context, context.CancelFunc) {
	// client-go's watches complain whenever a cluster goes away; what matters comes back as an error.
	klog.SetLogger(logr.Discard())
	// Helm's warnings quote the values that they are about.
	slog.SetDefault(slog.New(slog.DiscardHandler))
	// A search makes much garbage and keeps little, so collecting less often saves a tenth of its time.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
	// Ctrl-C also ends a `| tee`, after which a write to standard output would be fatal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, func() {
		// Should the clean-up hang, a further Ctrl-C ends the process after all.
		time.AfterFunc(detach.CleanUpTime, stop)
		// Again and again, since one fetch is several calls of git.
		for range time.Tick(100 * time.Millisecond) {
			install.InterruptFetches()
		}
	})
	return ctx, stop
}
