package clusters

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/model/redact"
)

func TestRemoveAbandonedSparesLiveRuns(t *testing.T) {
	// An engine that knows of no container, and notes what it is asked.
	dir := t.TempDir()
	t.Setenv("HOOKPROOF_CACHE", dir)
	t.Setenv("PATH", dir)
	writeErr := os.WriteFile(filepath.Join(dir, "docker"), []byte("#!/bin/sh\necho \"$@\" >>\"$HOOKPROOF_CACHE/calls\"\n"), 0o755)
	live, liveErr := newClaim("docker", 1)
	kept, keptErr := newClaim("docker", 1)
	if err := errors.Join(writeErr, liveErr, keptErr, kept.lock.Unlock()); err != nil {
		t.Fatal(err)
	}
	removed, err := RemoveAbandoned(t.Context())
	calls, _ := os.ReadFile(filepath.Join(dir, "calls"))
	if name := filepath.Base(kept.dir); err != nil || !slices.Equal(removed, []string{name}) || !strings.Contains(string(calls), "cluster="+name) {
		t.Errorf("got %q, %v and the calls %s", removed, err, calls)
	}
	if _, err := os.Stat(live.dir); err != nil || strings.Contains(string(calls), filepath.Base(live.dir)) {
		t.Errorf("the live cluster was touched: %v, %s", err, calls)
	}
}

func TestANameIsNotTakenForASecret(t *testing.T) {
	for range 100 {
		name := newName()
		if secrets := redact.SecretsIn([]any{name, name + "-control-plane"}); len(secrets) > 0 {
			t.Fatalf("%s would be struck from the path of a kept cluster's kubeconfig", name)
		}
	}
}
