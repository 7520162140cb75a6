package engine

import (
	"context"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/command"
)

// podman gives a killed container 5 s to die and then fails, though a node on a busy host only needs
// longer. This many attempts give it a minute, while a refusal that comes at once ends in seconds.
const removalAttempts = 12

// RemoveLabelled kills the containers that carry a label, and removes them with their volumes.
// It reports whether there were any. Only ctx stops it, and Ctrl-C does not.
func (e Engine) RemoveLabelled(ctx context.Context, label, volumeLabel string) (found bool, err error) {
	remove := []string{"rm", "--force", "--volumes"}
	if e.Name == "podman" {
		remove = append(remove, "--time=0") // Docker's --force kills at once; podman's first waits 10 s
	}
	if found, err = e.removeListed(ctx, []string{"ps", "--all", "--quiet", "--filter", "label=" + label}, remove); err != nil {
		return found, err
	}
	_, err = e.removeListed(ctx, []string{"volume", "ls", "--quiet", "--filter", "label=" + volumeLabel}, []string{"volume", "rm", "--force"})
	return found, err
}

func (e Engine) removeListed(ctx context.Context, list, remove []string) (found bool, _ error) {
	run := func(args []string) (string, error) {
		return command.Command{Program: e.Name, Args: args, OwnGroup: true}.Run(ctx)
	}
	for attempt := 1; ; attempt++ {
		listed, err := run(list)
		if err != nil || listed == "" {
			return found, err
		}
		found = true
		if _, err := run(append(remove, strings.Fields(listed)...)); err == nil || attempt == removalAttempts {
			return found, err
		}
		time.Sleep(100 * time.Millisecond)
	}
}
