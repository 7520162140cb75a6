package builder

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

var (
	missingFile = regexp.MustCompile(`\b(?:open|l?stat|mkdir|chdir|fork/exec) ([\w./-]+): (?:no such file or directory|permission denied)|` +
		`exec: \\?"([\w./-]+)\\?": executable file not found|unknown time zone ([\w/]+)`)
	// No image has a serving certificate, or the ServiceAccount's token.
	notOfAnImage = regexp.MustCompile(`(?i)\.(crt|key|pem)$|^/tmp/|/run/secrets/`)
)

// MissingFile reads the last words of a container whose image is from Go. It returns nil unless they
// miss a file that only an image could have brought.
func MissingFile(container corev1.Container, lastWords string) error {
	for _, match := range missingFile.FindAllStringSubmatch(lastWords, -1) {
		file := match[1] + match[2] + match[3]
		isMounted := slices.ContainsFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool {
			return strings.HasPrefix(file+"/", path.Clean(mount.MountPath)+"/")
		})
		if !isMounted && !notOfAnImage.MatchString(file) {
			return fmt.Errorf("container %s ended with %q, and its image from `go` may lack what the real one has; add that under `with`, or use `dockerfile`",
				container.Name, match[0])
		}
	}
	return nil
}
