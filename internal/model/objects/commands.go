package objects

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// IsShell reports whether a container's command is one that only a full image has.
func IsShell(command string) bool {
	return slices.Contains([]string{"sh", "bash", "ash", "dash", "env"}, path.Base(command)) || isInit(command) || strings.HasSuffix(command, ".sh")
}

// IsTool reports whether a command is a shell or another common program, and so not the operator.
func IsTool(command string) bool {
	return IsShell(command) || slices.Contains([]string{"kubectl", "oc", "helm", "curl", "wget", "cp", "cat", "sleep", "openssl"}, path.Base(command))
}

func isInit(command string) bool {
	return slices.Contains([]string{"tini", "tini-static", "dumb-init", "catatonit"}, path.Base(command))
}

// WithoutInit drops an init process, which only passes signals on and reaps orphans, from the start of a command.
func WithoutInit(command []string) []string {
	if len(command) == 0 || !isInit(command[0]) {
		return command
	}
	program := slices.IndexFunc(command[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
	if program < 0 {
		return command
	}
	return command[1+program:]
}

var onlySleeps = regexp.MustCompile(`^(\S*sh -c )?\S*sleep (\d+)s?$`)

// DoWithoutTools has a container do the same in an image that has neither an init process nor sleep. It lists its changes.
func (c Container) DoWithoutTools() (changes []string) {
	command := c.Words("command")
	if direct := WithoutInit(command); len(direct) < len(command) {
		_ = unstructured.SetNestedStringSlice(c, direct, "command") // the field is at the top
		changes = append(changes, fmt.Sprintf("%s is run without %s", direct[0], command[0]))
	}
	preStop, _, _ := unstructured.NestedStringSlice(c, "lifecycle", "preStop", "exec", "command")
	if match := onlySleeps.FindStringSubmatch(strings.Join(preStop, " ")); match != nil {
		seconds, _ := strconv.ParseInt(match[2], 10, 64) // it is digits
		c["lifecycle"].(map[string]any)["preStop"] = map[string]any{"sleep": map[string]any{"seconds": seconds}}
		changes = append(changes, "the kubelet's own sleep in place of the preStop command")
	}
	return changes
}

// Programs lists what the container runs of its image to become Ready, and what it runs when it is stopped.
func (c Container) Programs() (atStart, atStop []string) {
	first := func(fields ...string) []string {
		words, _, _ := unstructured.NestedStringSlice(c, append(fields, "command")...)
		return words[:min(len(words), 1)]
	}
	atStart = slices.Concat(first(), first("lifecycle", "postStart", "exec"),
		first("startupProbe", "exec"), first("readinessProbe", "exec"), first("livenessProbe", "exec"))
	return atStart, first("lifecycle", "preStop", "exec")
}

// IsMounted reports whether a path is in one of the container's volumes.
func (c Container) IsMounted(file string) bool {
	return slices.ContainsFunc(ItemsAt(c, "volumeMounts"), func(mount map[string]any) bool {
		folder := TextAt(mount, "mountPath")
		return folder != "" && strings.HasPrefix(file+"/", path.Clean(folder)+"/")
	})
}
