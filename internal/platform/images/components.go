package images

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
)

// The published images. Source-built ones take the same names on the node, so that one set of
// manifests serves both.
const (
	OLMImage                   = "quay.io/operator-framework/olm:v0.46.0"
	OPMImage                   = "quay.io/operator-framework/opm:v1.73.0"
	CertManagerControllerImage = "quay.io/jetstack/cert-manager-controller:v1.21.3"
	CertManagerInjectorImage   = "quay.io/jetstack/cert-manager-cainjector:v1.21.3"
	CertManagerWebhookImage    = "quay.io/jetstack/cert-manager-webhook:v1.21.3"

	// publishedDefault is a supported version of Kubernetes. NewestFromSource is the newest whose programs a source build can get.
	publishedDefault = "1.36"
	NewestFromSource = "1.34"

	nodeRepository = "docker.io/kindest/node"
)

var nodeTags = map[string]string{
	"1.32": "v1.32.11",
	"1.33": "v1.33.12",
	"1.34": "v1.34.11",
	"1.35": "v1.35.8",
	"1.36": "v1.36.4",
	"1.37": "v1.37.0",
}

// Component is a part of the platform, whose images travel in one archive.
type Component struct {
	Name    string
	Version string
	Images  []string
}

// The add-ons that have images.
var (
	OLM         = Component{Name: "olm", Version: "v0.46.0", Images: []string{OLMImage, OPMImage}}
	CertManager = Component{Name: "cert-manager", Version: "v1.21.3", Images: []string{
		CertManagerControllerImage, CertManagerInjectorImage, CertManagerWebhookImage,
	}}
)

// DefaultKubernetes is the version of a run that names none. It depends on where that run's node image will come from.
func DefaultKubernetes() string {
	provider, _ := ProviderFromEnvironment() // the run reports a wrong setting
	provider.Arch = runtime.GOARCH
	node, _ := Node(NewestFromSource) // it has a tag
	if provider.Resolve(node).Source == SourceBuilt {
		return NewestFromSource
	}
	return publishedDefault
}

// KubernetesVersions lists the minor versions that have a node image.
func KubernetesVersions() []string { return slices.Sorted(maps.Keys(nodeTags)) }

// Node is the kind node of a Kubernetes minor version, such as 1.34.
func Node(kubernetes string) (Component, error) {
	tag, known := nodeTags[kubernetes]
	if !known {
		return Component{}, fmt.Errorf("no node image for Kubernetes %q; the versions are %s",
			kubernetes, strings.Join(KubernetesVersions(), ", "))
	}
	return Component{Name: "node", Version: kubernetes, Images: []string{nodeRepository + ":" + tag}}, nil
}

// ArchiveName is an image's name inside the archive. The node goes into the user's engine, where it
// must not replace their own kindest/node.
func (c Component) ArchiveName(image string) string {
	if c.Name == "node" {
		return "localhost/hookproof/node:" + c.Version
	}
	return image
}

// Platform lists every component, with one version of the node.
func Platform(node Component) []Component { return []Component{node, OLM, CertManager} }
