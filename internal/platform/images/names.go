package images

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/hookproof/hookproof/internal/host/lists"
)

// NodeName spells an image name as containerd stores it: `nginx` is `docker.io/library/nginx:latest`.
func NodeName(reference string) string {
	tag, err := name.NewTag(reference)
	if err != nil {
		return reference
	}
	if strings.HasPrefix(reference, "localhost/") {
		return strings.TrimSuffix(reference, ":"+tag.TagStr()) + ":" + tag.TagStr()
	}
	return strings.Replace(tag.Name(), name.DefaultRegistry+"/", "docker.io/", 1)
}

// KoPrefix stands before a Go package's import path, where a manifest leaves the image to ko.
const KoPrefix = "ko://"

// Tagged gives a reference by digest a tag in its place, since a local image has another digest. It
// gives a name to an image that is left to ko, or for which the manifest has a placeholder such as ${IMAGE}.
func Tagged(reference string) string {
	if importPath, isKo := strings.CutPrefix(reference, KoPrefix); isKo {
		return "ko.local/" + strings.ToLower(importPath) + ":hookproof"
	}
	if base, digest, pinned := strings.Cut(reference, "@"); pinned {
		return fmt.Sprintf("%s:hookproof-%.12s", Repository(base), strings.TrimPrefix(digest, "sha256:"))
	}
	if _, err := name.ParseReference(reference); err != nil {
		return "localhost/" + strings.ToLower(strings.Trim(reference, "${}()_")) + ":hookproof"
	}
	return reference
}

// Repository is a reference without its tag and digest.
func Repository(reference string) string {
	base, _, _ := strings.Cut(reference, "@")
	if colon := strings.LastIndex(base, ":"); colon > strings.LastIndex(base, "/") {
		return base[:colon]
	}
	return base
}

// StandIn returns the first of the names that stands for an image as a manifest writes it, or nothing.
// A digest there is passed over, unless a name has that very digest.
func StandIn(names []string, written string) string {
	base, _, pinned := strings.Cut(written, "@")
	return cmp.Or(
		lists.First(names, func(name string) bool { return NodeName(name) == NodeName(written) }),
		lists.First(names, func(name string) bool { return pinned && NodeName(name) == NodeName(base) }),
		lists.First(names, func(name string) bool {
			return pinned && base == Repository(base) && name == Tagged(name) && NodeName(Repository(name)) == NodeName(base)
		}),
	)
}
