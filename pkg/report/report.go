// Package report is report.json, the record of one run. It also has the types of `hookproof diff --output json`.
package report

import (
	"time"
)

// The identity of the format.
const (
	APIVersion = "hookproof/v1"
	Kind       = "Report"
)

// Status is the outcome of a check or a step.
type Status string

// Every check starts as NotRun.
const (
	Pass   Status = "pass"
	Fail   Status = "fail"
	Warn   Status = "warn"    // a recommended check failed
	Waived Status = "waived"  // it failed under a waiver that is in date
	Skip   Status = "skip"    // it does not apply
	Error  Status = "error"   // it could not be judged
	NotRun Status = "not-run" // it was filtered out, its premise failed, or the run ended first
)

// Verdict is the outcome of a run.
type Verdict string

// A run is Incomplete if nothing failed but something was not judged.
const (
	Passed     Verdict = "pass"
	Failed     Verdict = "fail"
	Incomplete Verdict = "incomplete"
)

// Report is one run of one scenario on one cluster.
type Report struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Scenario   string `json:"scenario"`
	Profile    string `json:"profile"`
	Strict     bool   `json:"strict"`
	// Revision is the scenario's. A report without one is of revision 1.
	Revision int       `json:"revision,omitempty"`
	Verdict  Verdict   `json:"verdict"`
	Error    string    `json:"error,omitempty"` // why the run ended early
	Started  time.Time `json:"started"`
	Seconds  float64   `json:"seconds"`

	// Shard is set for one part of a run. The other parts' checks are then Filtered.
	Shard *Shard `json:"shard,omitempty"`

	Environment Environment `json:"environment"`
	Tested      Tested      `json:"tested"`
	Phases      []Phase     `json:"phases"`
	Checks      []Check     `json:"checks"`
	// Webhooks and Chains are as the first install left them.
	Webhooks []Webhook `json:"webhooks,omitempty"`
	Chains   []Chain   `json:"chains,omitempty"`
	// Schemas has, by CRD and served version, a digest of each schema that the package ships, less its descriptions.
	// It is nil if the install did not finish, or if the report is older than this field.
	Schemas map[string]map[string]string `json:"schemas,omitzero"`
	// Coverage is what the API server called of the first install.
	Coverage []Coverage `json:"coverage,omitempty"`
	// Cases maps each case that was sent, by kind, name and a digest of its content, to the verdict that it got.
	Cases map[string]string `json:"cases,omitempty"`
	// Generated is what became of the objects that hookproof made itself, if a check asked for them.
	Generated *Generated `json:"generated,omitempty"`
	// Notes are about the scenario, such as a waiver that is no longer needed.
	Notes []string `json:"notes,omitempty"`
}

// Shard is the part Index, from 1, of Count.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// MaxShards is the limit of Shard.Count.
const MaxShards = 20

// The values of Environment.Cluster.
const (
	FreshCluster    = "fresh"
	ReusedCluster   = "reused" // hookproof's own, cleared after an earlier run
	ExistingCluster = "existing"
)

// Environment is what the run stood on.
type Environment struct {
	Hookproof   string `json:"hookproof"`
	Kubernetes  string `json:"kubernetes,omitempty"`
	Cluster     string `json:"cluster,omitempty"`
	Nodes       int    `json:"nodes,omitempty"` // of a cluster of hookproof's own
	Engine      string `json:"engine,omitempty"`
	ImageSource string `json:"imageSource,omitempty"`
	// Addons maps each add-on to its version.
	Addons map[string]string `json:"addons,omitempty"`
	// Images maps the platform's images to their IDs.
	Images map[string]string `json:"images,omitempty"`
}

// Tested identifies what was installed.
type Tested struct {
	// Name is the operator's, as its package has it.
	Name  string `json:"name,omitempty"`
	Path  string `json:"path"`
	Owner string `json:"owner,omitempty"`
	// HelmVersion is the major version of Helm that installed a chart. Reports of earlier releases have none.
	HelmVersion int `json:"helmVersion,omitempty"`
	// Package is the digest of the chart's or the bundle's files, or of the rendered kustomization.
	// For a kustomization with helmCharts, it is that of the files which were read.
	Package string `json:"package"`
	// Images and EarlierImages map names to IDs, the digests of the images' configurations.
	Images        map[string]string `json:"images,omitempty"`
	EarlierImages map[string]string `json:"earlierImages,omitempty"`
	// UnusedImages are the scenario's that no container ran. They are not among Images.
	UnusedImages map[string]string `json:"unusedImages,omitempty"`
	// PulledImages maps the other images that its pods ran to the digests that their node gives them.
	PulledImages map[string]string `json:"pulledImages,omitempty"`
	// Changes lists what the harness changed in the package: patches, images, pull policies and dependencies.
	Changes []string `json:"changes,omitempty"`
	// Removed lists the objects, containers and hooks that the scenario's patches took out of the package.
	Removed []string `json:"removed,omitempty"`
	// Values is a one-way fingerprint of the Helm values and the patches. Only a shard has one.
	Values string `json:"values,omitempty"`
	// Commit is the one that the scenario's repository was at when the package was read. Dirty says that
	// the repository had changes then, or that an image is not known to be of that commit in a clean tree.
	Commit string `json:"commit,omitempty"`
	Dirty  bool   `json:"dirty,omitempty"`
	// Origins has an item for each of Images and UnusedImages.
	Origins map[string]Origin `json:"origins,omitempty"`
}

// The values of Origin.From.
const (
	FromGo         = "go"
	FromDockerfile = "dockerfile"
	FromArchive    = "archive"
	FromEngine     = "engine"
)

// Origin is where one of the scenario's images came from. It is empty if that is not known.
type Origin struct {
	From string `json:"from,omitempty"`
	// Tracked is set if the image was built from a folder that the scenario's repository tracks.
	Tracked bool `json:"tracked,omitempty"`
	// Commit and Dirty describe the scenario's repository while the image was built or read.
	Commit string `json:"commit,omitempty"`
	Dirty  bool   `json:"dirty,omitempty"`
}

// Webhook is one entry, after the API server's defaulting.
type Webhook struct {
	Type          string `json:"type"` // validating, mutating or conversion; "validating policy" or "mutating policy" for a package with no webhook
	Name          string `json:"name"`
	Path          string `json:"path"`
	FailurePolicy string `json:"failurePolicy,omitempty"`
	// Rules has one item for each operation on each resource, such as "CREATE apps/v1 deployments".
	Rules []string `json:"rules"`
}

// Coverage is how often one entry answered the API server.
type Coverage struct {
	Type string `json:"type"`
	Name string `json:"name"`
	// Answered has a count for each operation of the entry's rules, or for CONVERT.
	Answered map[string]int `json:"answered"`
}

// Called reports whether the entry answered at all.
func (c Coverage) Called() bool {
	for _, count := range c.Answered {
		if count > 0 {
			return true
		}
	}
	return false
}

// Chain is all that trust in one Service hangs on, from the CA to the entries.
type Chain struct {
	Service string `json:"service"`
	Links   []Link `json:"links"`
}

// Link is one part of a Chain.
type Link struct {
	Kind    string `json:"kind"` // ca, leaf, secret, pod or entry
	Name    string `json:"name"`
	Detail  string `json:"detail,omitempty"`
	Problem string `json:"problem,omitempty"` // empty if it holds, or was not judged
	// Unjudged says why the link is neither sound nor broken, as for a pod that does not fit the cluster.
	Unjudged string `json:"unjudged,omitempty"`
}

// Phase is a stretch of the run.
type Phase struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
}

// Check is the result of a check, or of one of its steps.
type Check struct {
	ID       string  `json:"id"`
	Level    string  `json:"level,omitempty"` // required or recommended
	Status   Status  `json:"status"`
	Seconds  float64 `json:"seconds"`
	Message  string  `json:"message"`
	Wanted   string  `json:"wanted,omitempty"`
	Found    string  `json:"found,omitempty"`
	Remedy   string  `json:"remedy,omitempty"`
	Filtered bool    `json:"filtered,omitempty"` // left out by the user's filter

	Waiver   *Waiver   `json:"waiver,omitempty"`
	Evidence []string  `json:"evidence,omitempty"`
	Quotes   []Quote   `json:"quotes,omitempty"` // at the moment of a failure
	Timeline *Timeline `json:"timeline,omitempty"`
	Chains   []Chain   `json:"chains,omitempty"` // at the moment of a failure
	Steps    []Check   `json:"steps,omitempty"`
	// Differences are those from the earlier release.
	Differences []Difference `json:"differences,omitempty"`
}

// Quote is what the cluster said of a failure: the last lines of a container that crashed, or a warning event.
type Quote struct {
	From  string   `json:"from"`
	Lines []string `json:"lines"`
}

// Waiver is the waiver that a check or step failed under.
type Waiver struct {
	Reason string `json:"reason"`
	Until  string `json:"until,omitempty"`
}

// Timeline is what happened while requests were sent on a clock. Times are seconds from its start.
type Timeline struct {
	Started           time.Time `json:"started,omitzero"`
	Requests          int       `json:"requests"`
	Failed            int       `json:"failed"`
	SlippedThrough    int       `json:"slippedThrough"` // invalid objects that were admitted
	LongestGapSeconds float64   `json:"longestGapSeconds"`
	Events            []Event   `json:"events"`
}

// Event is one change on a Timeline.
type Event struct {
	Seconds float64 `json:"seconds"`
	Kind    string  `json:"kind"` // secret, bundle, pod, served or request
	Subject string  `json:"subject"`
	Detail  string  `json:"detail"`
	// State is the detail in a few words, such as "new leaf".
	State string `json:"state,omitempty"`
}

// Judge derives the verdict from the checks.
func (r *Report) Judge() Verdict {
	verdict := Passed
	if len(r.Checks) == 0 || r.Error != "" {
		verdict = Incomplete
	}
	for _, check := range r.Checks {
		switch check.Status {
		case Fail:
			return Failed
		case Pass, Warn, Waived, Skip:
		default:
			verdict = Incomplete
		}
	}
	return verdict
}
