package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// podmanThatFails has one container, whose removal fails so many times. It returns the file in which it notes each.
func podmanThatFails(t *testing.T, times int) (attempts string) {
	dir := t.TempDir()
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	script := fmt.Sprintf(`#!/bin/sh
cd "$(dirname "$0")"
case $1 in
ps) echo node ;;
rm) echo "$@" >>attempts; [ $(wc -l <attempts) -gt %d ] || { echo "given PIDs did not die within timeout" >&2; exit 125; } ;;
esac
`, times)
	if err := os.WriteFile(filepath.Join(dir, "podman"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, "attempts")
}

func TestRemovalOutlastsANodeThatIsSlowToDie(t *testing.T) {
	attempts := podmanThatFails(t, 2)
	found, err := Engine{Name: "podman"}.RemoveContainers(t.Context(), "cluster=a")
	if noted, _ := os.ReadFile(attempts); !found || err != nil || strings.Count(string(noted), " node\n") != 3 {
		t.Errorf("got %t, %v after\n%s", found, err, noted)
	}
}

func TestRemovalGivesUpWithTheEnginesReason(t *testing.T) {
	podmanThatFails(t, removalAttempts)
	if _, err := (Engine{Name: "podman"}).RemoveContainers(t.Context(), "cluster=a"); err == nil || !strings.Contains(err.Error(), "did not die") {
		t.Errorf("got %v", err)
	}
}
