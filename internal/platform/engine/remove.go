package engine

import (
	"context"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/host/command"
)

// podman gives a killed container 5 s to die and then fails, though a node on a busy host only needs
// longer. This many attempts give it a minute, while a refusal that comes at once ends in seconds.
const removalAttempts = 12

// RemoveContainers kills and removes the containers that carry a label, and reports whether there were any.
func (e Engine) RemoveContainers(ctx context.Context, label string) (found bool, err error) {
	return e.removeListed(ctx, []string{"ps", "--all", "--quiet", "--filter", "label=" + label}, []string{"rm", "--force", "--volumes"})
}

// RemoveVolumes removes the volumes that carry a label. A container takes only its anonymous ones with it.
func (e Engine) RemoveVolumes(ctx context.Context, label string) error {
	_, err := e.removeListed(ctx, []string{"volume", "ls", "--quiet", "--filter", "label=" + label}, []string{"volume", "rm", "--force"})
	return err
}

// removeListed is stopped only by ctx, and not by Ctrl-C.
func (e Engine) removeListed(ctx context.Context, list, remove []string) (found bool, _ error) {
	if e.Name == "podman" {
		remove = append(remove, "--time=0") // Docker's --force kills at once; podman's first waits 10 s
	}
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
