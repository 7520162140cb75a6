// Package scenario is the scenario file: one way of installing an operator, and what cannot be
// discovered about it. The fields' comments are the descriptions in `hookproof schema`.
package scenario

import (
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/model/yamlfile"
)

// NewestRevision is that of the newest checks.
const NewestRevision = 3

// MaxNodes is the limit of Scenario.Nodes.
const MaxNodes = 5

// Scenario is a loaded scenario file. Its paths are absolute, and its defaults are filled in.
type Scenario struct {
	// APIVersion is the version of the format.
	APIVersion string `yaml:"apiVersion" jsonschema:"required,enum=hookproof/v1"`
	// Kind tells a scenario from a policy.
	Kind string `yaml:"kind" jsonschema:"required,enum=Scenario"`
	// Name is a DNS label, which names the reports' folder.
	Name string `yaml:"name" jsonschema:"required"`
	// Revision says which checks the scenario was written for; by default 1. Under strict, a newer recommended check only warns.
	Revision int `yaml:"revision" jsonschema:"minimum=1,maximum=3"`
	// Strict makes recommended checks count as required.
	Strict bool `yaml:"strict"`
	// Webhooks is false for an install that turns them off.
	Webhooks bool `yaml:"webhooks"`
	// Nodes is the size of a cluster that hookproof makes; by default one, or as many as the shipped replicas need.
	Nodes int `yaml:"nodes" jsonschema:"minimum=1,maximum=5"`

	Release `yaml:",inline"`
	// UpgradeFrom is the earlier release, for the upgrade checks and `hookproof diff`.
	UpgradeFrom *Release `yaml:"upgradeFrom"`

	// Addons are parts of the platform that the operator needs beyond those that its owner and its manifests show.
	Addons []string `yaml:"addons"`
	// Prerequisites are files and folders of manifests, or charts, that are applied before each install, unless they exist.
	Prerequisites []string `yaml:"prerequisites"`

	// Cases are files and folders of admission cases.
	Cases []string `yaml:"cases"`
	// PodsFrom are files and folders of workloads, such as Deployments. The pod of each one's template is a case.
	PodsFrom []string `yaml:"podsFrom"`
	// UnverifiedCases says that a case with no annotation of ours may be invalid here. If it is clearly denied, it is left out.
	UnverifiedCases bool `yaml:"unverifiedCases"`
	// CasePrerequisites are files and folders of objects that are stored, after the install, for cases to refer to.
	CasePrerequisites []string `yaml:"casePrerequisites"`
	// CaseNamespace is where cases are sent; by default a namespace that the webhooks' selectors match.
	CaseNamespace string `yaml:"caseNamespace"`
	// CaseNamespaceLabels go on the namespace that cases are sent to, for webhooks that select by it.
	CaseNamespaceLabels map[string]string `yaml:"caseNamespaceLabels"`
	// CaseNamespaceAnnotations go on every namespace that cases are sent to, for handlers that read them.
	CaseNamespaceAnnotations map[string]string `yaml:"caseNamespaceAnnotations"`
	// Generate steers the objects that hookproof makes itself.
	Generate Generate `yaml:"generate"`
	// Timeouts are how long the operator is given.
	Timeouts Timeouts `yaml:"timeouts"`
	// Waivers accept failures. The checks still run, and the report shows them.
	Waivers []Waiver `yaml:"waivers"`

	source yamlfile.Document
	// isComplete is set once Complete has filled fields in.
	isComplete bool
}

// Release is one version of the operator, and how it is installed.
type Release struct {
	// Install has exactly one of helm, kustomize, olm, manifests and existing.
	Install Install `yaml:"install" jsonschema:"required"`
	// Images are built or loaded on this host. The node pulls those that are not listed.
	Images []Image `yaml:"images"`
	// Certificates says who makes the serving certificate.
	Certificates Certificates `yaml:"certificates"`

	// Tag stands for install and images in upgradeFrom: they are the present ones, with their files as of this git tag.
	Tag string `yaml:"tag"`
	// Published stands for install in upgradeFrom: the present values, with this chart.
	Published *Published `yaml:"published"`
}

// Published is a version of a chart in a repository or a registry.
type Published struct {
	// Version is the chart's.
	Version string `yaml:"version" jsonschema:"required,oneof_type=string;number"`
	// Chart is as for the install, and by default the same.
	Chart string `yaml:"chart"`
	// Repo is as for the install, and by default the same.
	Repo string `yaml:"repo"`
}

// Install holds exactly one install path.
type Install struct {
	// Helm installs a chart.
	Helm *Helm `yaml:"helm"`
	// Kustomize applies a kustomization server-side, without force or pruning.
	Kustomize *Kustomize `yaml:"kustomize"`
	// OLM subscribes to a bundle.
	OLM *OLM `yaml:"olm"`
	// Manifests are files and folders that are applied as they are, in order.
	Manifests []string `yaml:"manifests"`
	// Existing tests an operator that is on the cluster already.
	Existing *Existing `yaml:"existing" jsonschema:"nullable"`

	// Namespace is by default the manifests' own, and operator-system for a chart.
	Namespace string `yaml:"namespace"`
	// NamespaceLabels go on that namespace.
	NamespaceLabels map[string]string `yaml:"namespaceLabels"`
	// NamespaceAnnotations go on that namespace.
	NamespaceAnnotations map[string]string `yaml:"namespaceAnnotations"`
	// Patches change the rendered objects. They reach Helm's hooks, but not crds/.
	Patches []Patch `yaml:"patches"`
}

// Helm installs a chart.
type Helm struct {
	// Chart is a folder, an archive, an oci:// or https:// address, or a name in Repo.
	Chart string `yaml:"chart" jsonschema:"required"`
	// Release is by default the chart's name.
	Release string `yaml:"release"`
	// ValuesFiles are read in order, as for `helm -f`.
	ValuesFiles []string `yaml:"valuesFiles"`
	// Values win over ValuesFiles, and Set wins over them.
	Values map[string]any `yaml:"values"`
	// Set are single values, written as for `helm --set`.
	Set []string `yaml:"set"`
	// Repo is the address of a chart repository.
	Repo string `yaml:"repo"`
	// Version is that of a chart from a repository or a registry; by default the latest.
	Version string `yaml:"version" jsonschema:"oneof_type=string;number"`
	// HelmVersion is 4, the default, or 3.
	HelmVersion int `yaml:"helmVersion" jsonschema:"enum=3,enum=4"`
}

// IsRemote reports whether the chart has to be fetched.
func (h *Helm) IsRemote() bool { return h.Repo != "" || strings.Contains(h.Chart, "://") }

// Kustomize applies a kustomization, server-side.
type Kustomize struct {
	// Path is the folder of the kustomization.
	Path string `yaml:"path" jsonschema:"required"`
}

// OLM subscribes to a bundle.
type OLM struct {
	// Bundle is a folder with manifests and metadata.
	Bundle string `yaml:"bundle"`
	// Image is a bundle's image, in place of Bundle.
	Image string `yaml:"image"`
	// InstallMode is by default the widest that the bundle supports.
	InstallMode string `yaml:"installMode" jsonschema:"enum=AllNamespaces,enum=SingleNamespace,enum=MultiNamespace,enum=OwnNamespace"`
}

// Existing tests an operator that is on the cluster already, in Install.Namespace.
type Existing struct {
	// Services narrows the test to the webhooks behind these, where the namespace has several operators.
	Services []string `yaml:"services"`
}

// Patch changes rendered objects, as a patch in a kustomization does.
type Patch struct {
	// Kind is that of the objects to patch.
	Kind string `yaml:"kind" jsonschema:"required"`
	// Name narrows the patch to one object of the kind.
	Name string `yaml:"name"`
	// Patch is the text of a strategic merge patch or a JSON patch.
	Patch string `yaml:"patch" jsonschema:"required"`
}

// Image stands in for the one that the manifests call Name. It comes from Go, from Dockerfile, from
// Archive, or else from the container engine.
type Image struct {
	// Name is the image as the manifests spell it. A name that begins with ko:// gets ko's layout, with /ko-app and kodata.
	Name string `yaml:"name" jsonschema:"required"`
	// Go is a main package, which is built without cgo.
	Go string `yaml:"go"`
	// LDFlags are as for `go build -ldflags`.
	LDFlags string `yaml:"ldflags"`
	// Tags are Go's build tags, separated by commas.
	Tags string `yaml:"tags"`
	// With is what an image from Go holds besides that program.
	With *Contents `yaml:"with"`
	// Archive is a file from `docker save`.
	Archive string `yaml:"archive"`
	// Local is the image's name in the engine, if that is not Name.
	Local string `yaml:"local"`
	// Dockerfile is built by Docker or podman.
	Dockerfile string `yaml:"dockerfile"`
	// Context is the folder that Dockerfile is built in; by default its own.
	Context string `yaml:"context"`
}

// Contents is the rest of an image from Go. The keys of Programs and Files are paths in the image.
type Contents struct {
	// Programs are further main packages, which are built with the same flags.
	Programs map[string]string `yaml:"programs"`
	// Files are files and folders to copy.
	Files map[string]string `yaml:"files"`
	// Folders are empty, and anyone can write to them.
	Folders []string `yaml:"folders"`
	// Entrypoint begins with the path of one of Programs, or else with a further path for the image's own program.
	// With an empty list, the first argument is the program.
	Entrypoint []string `yaml:"entrypoint"`
	// Cmd are the arguments for a container that gives none.
	Cmd []string `yaml:"cmd"`
	// Env are the variables that the image sets.
	Env map[string]string `yaml:"env"`
	// WorkDir is the folder that the program starts in.
	WorkDir string `yaml:"workDir"`
	// User is a number, or two with a colon; by default 65532:65532.
	User string `yaml:"user" jsonschema:"oneof_type=string;number"`
	// Lacks names what the real image's base does not have: timeZones, rootCertificates or both. By default the image has both.
	Lacks []string `yaml:"lacks" jsonschema:"enum=timeZones,enum=rootCertificates"`
}

// The parts of a base that Contents.Lacks can name.
const (
	TimeZones        = "timeZones"
	RootCertificates = "rootCertificates"
)

// NoSecret as Certificates.Secret says that the pair lives only in the container.
const NoSecret = "none"

// Certificates says who makes the serving certificate, and what about it cannot be discovered.
type Certificates struct {
	// Owner is whoever makes and renews the certificate.
	Owner string `yaml:"owner"`
	// Secret is the Secret's name, if hookproof does not find it or the owner is user. It is none if there is no Secret.
	Secret string `yaml:"secret"`
	// Keys are the Secret's keys, if they are not the usual ones.
	Keys Keys `yaml:"keys"`
	// Renew says how to make the operator renew. Without it, hookproof searches for a way.
	Renew *Trigger `yaml:"renew"`
	// Values are for the owner user, where the chart wants the CA or the whole pair as values. With the pair, the chart makes the Secret.
	Values *CertificateValues `yaml:"values"`
}

// CertificateValues name the chart's values that take each part, as for `helm --set`. Commas separate several for one part.
type CertificateValues struct {
	// CA takes the certificate of the CA.
	CA string `yaml:"ca"`
	// Cert takes the serving certificate.
	Cert string `yaml:"cert"`
	// Key takes the private key of the serving certificate.
	Key string `yaml:"key"`
	// Base64 lists those of ca, cert and key that the chart wants encoded. The others get PEM.
	Base64 []string `yaml:"base64"`
}

// Keys are the names under which the Secret holds its parts.
type Keys struct {
	// Cert is by default tls.crt.
	Cert string `yaml:"cert"`
	// Key is by default tls.key.
	Key string `yaml:"key"`
	// CA is by default ca.crt.
	CA string `yaml:"ca"`
	// CAKey is by default ca.key.
	CAKey string `yaml:"caKey"`
}

// Trigger asks an operator for a renewal. Its parts are done in this order.
type Trigger struct {
	// Secret is age (re-sign the certificates to expire soon), empty or delete. Ageing needs the CA's key in a Secret.
	Secret string `yaml:"secret" jsonschema:"enum=age,enum=empty,enum=delete"`
	// Patch is a merge patch for the Secret.
	Patch map[string]any `yaml:"patch"`
	// Command runs on the host, in the scenario's folder, with KUBECONFIG set.
	Command []string `yaml:"command"`
	// Restart replaces the operator's pods. It is the default where there is no Secret.
	Restart bool `yaml:"restart"`
}

// MaxRequests is the limit of Generate.Requests.
const MaxRequests = 100_000

// Generate is about the objects that hookproof makes from schemas.
type Generate struct {
	// Requests is how many variations are sent at most; by default as many as the operator's own fields need.
	Requests int `yaml:"requests" jsonschema:"minimum=1,maximum=100000"`
	// Seed chooses among them. The same one gives the same objects.
	Seed int64 `yaml:"seed"`
	// Corpus is a folder that `hookproof fuzz` has filled. Its objects are sent after the variations.
	Corpus string `yaml:"corpus"`
}

// Timeouts are how long the operator is given.
type Timeouts struct {
	// Install is for an install or an upgrade, until its workloads are available; by default 3m.
	Install time.Duration `yaml:"install"`
	// Converge is for getting back to working admission after a change; by default 2m, plus twice the install's time if that exceeds 30s.
	Converge time.Duration `yaml:"converge"`
	// Repair is for putting right an object that hookproof damaged; by default 30s.
	Repair time.Duration `yaml:"repair"`
	// Idle is how long hookproof watches for writes that should not happen; by default 10s.
	Idle time.Duration `yaml:"idle"`
}

// Waiver accepts the failure of a check, or of one step, written check/step.
type Waiver struct {
	// Check is an id, or id/step.
	Check string `yaml:"check" jsonschema:"required"`
	// Reason is shown in the report.
	Reason string `yaml:"reason" jsonschema:"required"`
	// Until is the last day, in UTC, on which the waiver holds, as YYYY-MM-DD. Empty is no limit.
	Until string `yaml:"until"`
}

// InDate reports whether the waiver holds at a time.
func (w Waiver) InDate(now time.Time) bool {
	return w.Until == "" || now.UTC().Format(time.DateOnly) <= w.Until
}

// File is the path that the scenario was loaded from.
func (s *Scenario) File() string { return s.source.File }

// Position returns file:line of a field, given as keys and list indexes, or of the nearest one around it.
func (s *Scenario) Position(field ...string) string { return s.source.At(field...).Position() }
