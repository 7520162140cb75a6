// Package scenario is the scenario file: one way of installing an operator, and what cannot be
// discovered about it. docs/scenarios.md describes each field.
package scenario

import (
	"time"

	"github.com/hookproof/hookproof/internal/yamlfile"
)

// Scenario is a loaded scenario file. Its paths are absolute, and its defaults are filled in.
type Scenario struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string `yaml:"kind"`
	Name       string `yaml:"name"`
	// Strict makes recommended checks count as required.
	Strict bool `yaml:"strict"`
	// Webhooks is false for an install that turns them off.
	Webhooks bool `yaml:"webhooks"`

	Release     `yaml:",inline"`
	UpgradeFrom *Release `yaml:"upgradeFrom"`

	// Cases are files and folders of admission cases.
	Cases []string `yaml:"cases"`
	// CaseNamespaceLabels go on the namespace that cases are sent to, for webhooks that select by it.
	CaseNamespaceLabels map[string]string `yaml:"caseNamespaceLabels"`
	Timeouts            Timeouts          `yaml:"timeouts"`
	Waivers             []Waiver          `yaml:"waivers"`

	source yamlfile.Document
}

// Release is one version of the operator, and how it is installed.
type Release struct {
	Install      Install      `yaml:"install"`
	Images       []Image      `yaml:"images"`
	Certificates Certificates `yaml:"certificates"`
}

// Install holds exactly one install path.
type Install struct {
	Helm      *Helm      `yaml:"helm"`
	Kustomize *Kustomize `yaml:"kustomize"`
	OLM       *OLM       `yaml:"olm"`

	Namespace       string            `yaml:"namespace"`
	NamespaceLabels map[string]string `yaml:"namespaceLabels"`
	Patches         []Patch           `yaml:"patches"`
}

// Helm installs a chart from a folder or an archive.
type Helm struct {
	Chart       string         `yaml:"chart"`
	Release     string         `yaml:"release"`
	ValuesFiles []string       `yaml:"valuesFiles"`
	Values      map[string]any `yaml:"values"`
}

// Kustomize applies a kustomization, server-side.
type Kustomize struct {
	Path string `yaml:"path"`
}

// OLM subscribes to a bundle from a folder.
type OLM struct {
	Bundle string `yaml:"bundle"`
}

// Patch changes rendered objects, as a patch in a kustomization does.
type Patch struct {
	Kind string `yaml:"kind"`
	// Name narrows the patch to one object of the kind.
	Name string `yaml:"name"`
	// Patch is the text of a strategic merge patch or a JSON patch.
	Patch string `yaml:"patch"`
}

// Image is side-loaded under Name. It comes from Go, from Archive, or else from the container engine.
type Image struct {
	Name    string `yaml:"name"`
	Go      string `yaml:"go"`
	LDFlags string `yaml:"ldflags"`
	Archive string `yaml:"archive"`
	// Local is the image's name in the engine, if that is not Name.
	Local string `yaml:"local"`
}

// NoSecret as Certificates.Secret says that the pair lives only in the container.
const NoSecret = "none"

// Certificates says who makes the serving certificate, and what about it cannot be discovered.
type Certificates struct {
	Owner  string   `yaml:"owner"`
	Secret string   `yaml:"secret"`
	Keys   Keys     `yaml:"keys"`
	Renew  *Trigger `yaml:"renew"`
}

// Keys are the names under which the Secret holds its parts.
type Keys struct {
	Cert  string `yaml:"cert"`
	Key   string `yaml:"key"`
	CA    string `yaml:"ca"`
	CAKey string `yaml:"caKey"`
}

// Trigger asks an operator for a renewal. Its parts are done in this order.
type Trigger struct {
	// Secret is age (re-sign the certificates to expire soon), empty or delete.
	Secret string `yaml:"secret"`
	// Patch is a merge patch for the Secret.
	Patch map[string]any `yaml:"patch"`
	// Command runs on the host, in the scenario's folder, with KUBECONFIG set.
	Command []string `yaml:"command"`
	Restart bool     `yaml:"restart"`
}

// Timeouts are how long the operator is given.
type Timeouts struct {
	// Install is for an install or an upgrade, until its workloads are available.
	Install time.Duration `yaml:"install"`
	// Converge is for getting back to working admission after a change.
	Converge time.Duration `yaml:"converge"`
	// Repair is for putting right an object that the harness damaged.
	Repair time.Duration `yaml:"repair"`
	// Idle is how long the harness watches for writes that should not happen.
	Idle time.Duration `yaml:"idle"`
}

// Waiver accepts the failure of a check, or of one step, written check/step.
type Waiver struct {
	Check  string `yaml:"check"`
	Reason string `yaml:"reason"`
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
