package builder

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hookproof/hookproof/internal/host/walk"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/images"
)

// goImage lays an image that is left to ko out as ko would.
func (o Order) goImage() images.GoImage {
	image := images.GoImage{Dir: o.Go, LDFlags: o.LDFlags, Tags: o.Tags, Commands: o.commands, HasBase: true, Twin: o.twin}
	if o.With != nil {
		image.Contents = *o.With
	}
	if !strings.HasPrefix(o.Name, images.KoPrefix) {
		return image
	}
	const koData = "/var/run/ko"
	if len(image.Entrypoint) == 0 {
		image.Entrypoint = []string{"/ko-app/" + path.Base(o.Name)}
	}
	env, files := map[string]string{"KO_DATA_PATH": koData}, map[string]string{}
	if data := filepath.Join(o.Go, "kodata"); walk.IsFolder(data) {
		files[koData] = data
	}
	maps.Copy(env, image.Env)
	maps.Copy(files, image.Files)
	image.Env, image.Files = env, files
	return image
}

// call is one program that a container runs from its image.
type call struct {
	use
	command string
	// isMain is not set for a probe, or a step of the container's lifecycle.
	isMain, isPreStop, isNeeded bool
}

// rank puts the workloads' commands first, since what they run is the image's own program.
func (c call) rank() int {
	switch {
	case c.isMain && c.isNeeded && !c.isHook() && c.object.GetKind() != "Job":
		return 0
	case c.isMain:
		return 1
	}
	return 2
}

func (o *Orders) callsOf(image string, runsArgs bool) (calls []call) {
	uses := slices.DeleteFunc(slices.Clone(o.uses), func(u use) bool { return u.standIn != image })
	// An image that only an agent runs is there for that agent's sake.
	onlyAgents := !slices.ContainsFunc(uses, o.needs)
	for _, u := range uses {
		container := objects.Container(runtime.DeepCopyJSON(u.container))
		if runsArgs && container["command"] == nil {
			container["command"] = container["args"]
		}
		container.DoWithoutTools()
		isNeeded := o.needs(u) || onlyAgents && u.object.GetKind() == "DaemonSet"
		// A plain Job's failure need not fail a check, and neither need a preStop's. Where one does, that check is an error.
		isPlainJob := u.object.GetKind() == "Job" && !u.isHook()
		atStart, atStop := container.Programs()
		for i, command := range slices.Concat(atStart, atStop) {
			if !container.IsMounted(command) {
				isMain := i == 0 && len(container.Words("command")) > 0
				isPreStop := i >= len(atStart)
				calls = append(calls, call{use: u, command: command, isMain: isMain, isPreStop: isPreStop, isNeeded: isNeeded && !isPlainJob && !isPreStop})
			}
		}
	}
	slices.SortStableFunc(calls, func(a, b call) int { return cmp.Compare(a.rank(), b.rank()) })
	return calls
}

// findCommands refuses an image from Go that lacks a program which the run needs.
func (o *Orders) findCommands(order *Order) error {
	image := order.goImage()
	ownName := ""
	if started := image.Started(); len(started) > 0 && image.Extra(started[0]) == "" {
		ownName = path.Base(started[0])
	}
	for _, c := range o.callsOf(order.Name, image.HasNoEntrypoint()) {
		name, isExtra := path.Base(c.command), image.Extra(c.command) != ""
		isSecondProgram := c.rank() > 0 && isOtherPackage(order.Go, name)
		if ownName == "" && c.isMain && !isExtra && !objects.IsTool(name) && !isSecondProgram {
			ownName = name
		}
		isThere := !objects.IsShell(name) && (isExtra || name == ownName || name == filepath.Base(order.Go))
		lack := fmt.Sprintf("%s runs %s from the image %s, which from `go` does not have it", c.use, c.command, order.Name)
		switch {
		case isThere:
			// The program's usual path is left out, so that the image is the same as for manifests that name no command.
			if c.command != "/"+filepath.Base(order.Go) && !slices.Contains(order.commands, c.command) {
				order.commands = append(order.commands, c.command)
			}
		case !c.isNeeded:
			o.Notes = append(o.Notes, lack)
			if c.isPreStop {
				o.MissingPreStop = lack
			}
		case objects.IsTool(name):
			return fmt.Errorf("%s; use `dockerfile`", lack)
		default:
			return fmt.Errorf("%s; add `with: {programs: {%s: PACKAGE}}`, or use `dockerfile`", lack, path.Join("/", c.command))
		}
	}
	return nil
}

// isOtherPackage looks for a folder of a command's name where a project would keep a second program.
func isOtherPackage(main, name string) bool {
	return slices.ContainsFunc([]string{"..", ".", "cmd"}, func(parent string) bool {
		dir := filepath.Join(main, parent, name)
		return dir != main && walk.IsFolder(dir)
	})
}
