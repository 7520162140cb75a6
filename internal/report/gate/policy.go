package gate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/model/yamlfile"
	"github.com/hookproof/hookproof/pkg/scenario"
)

const policyKind = "Policy"

// Policy is what a release needs beyond complete reports. docs/formats.md describes it.
type Policy struct {
	APIVersion string `yaml:"apiVersion" json:"apiVersion"`
	Kind       string `yaml:"kind" json:"kind"`
	// Each scenario is needed on each version.
	Scenarios  []string `yaml:"scenarios,omitempty,flow" json:"scenarios,omitempty"`
	Kubernetes []string `yaml:"kubernetes,omitempty,flow" json:"kubernetes,omitempty"`
	Profile    string   `yaml:"profile,omitempty" json:"profile,omitempty"`
	// Revision is the least that a report may have.
	Revision int `yaml:"revision,omitempty" json:"revision,omitempty"`
	// MaxAge is a duration such as 48h, or a number of days such as 7d.
	MaxAge  string      `yaml:"maxAge,omitempty" json:"maxAge,omitempty"`
	Skips   []Allowance `yaml:"skips,omitempty" json:"skips,omitempty"`
	Waivers []Allowance `yaml:"waivers,omitempty" json:"waivers,omitempty"`
	// MinReach is the least share of the fields, in percent, that each run with webhooks must have reached.
	MinReach int `yaml:"minReach,omitempty" json:"minReach,omitempty"`
	// Checks are the ids of the operator's own, which each report with webhooks must have.
	Checks []string `yaml:"checks,omitempty,flow" json:"checks,omitempty"`
	// WebhooksOff are the scenarios that may have no webhooks, and so none of the checks on them.
	WebhooksOff []string `yaml:"webhooksOff,omitempty,flow" json:"webhooksOff,omitempty"`
}

// Allowance covers a check with all its steps, or one check/step. With no scenarios it holds in all.
type Allowance struct {
	Check     string   `yaml:"check" json:"check"`
	Scenarios []string `yaml:"scenarios,omitempty,flow" json:"scenarios,omitempty"`
}

var minorVersion = regexp.MustCompile(`^v?(\d+\.\d+)`)

// LoadPolicy reads and checks a policy file. Errors name the file and the line.
func LoadPolicy(path string) (*Policy, error) {
	source, err := yamlfile.ReadOne(path, policyKind)
	if err != nil {
		return nil, err
	}
	policy := &Policy{}
	if err := source.DecodeStrict(policy); err != nil {
		return nil, err
	}
	var errs []error
	fault := func(err error, field ...string) {
		if err != nil {
			errs = append(errs, source.At(field...).Errorf("%w", err))
		}
	}
	_, err = checks.For(cmp.Or(policy.Profile, checks.Core), true)
	fault(err, "profile")
	if policy.Revision < 0 || policy.Revision > scenario.NewestRevision {
		fault(fmt.Errorf("revision is %d, and this hookproof knows 1 to %d", policy.Revision, scenario.NewestRevision), "revision")
	}
	if policy.MinReach < 0 || policy.MinReach > 100 {
		fault(fmt.Errorf("minReach is %d; write a percentage from 0 to 100", policy.MinReach), "minReach")
	}
	_, err = policy.maxAge()
	fault(err, "maxAge")
	for i, written := range policy.Kubernetes {
		policy.Kubernetes[i] = minorOf(written)
		if policy.Kubernetes[i] != strings.TrimPrefix(written, "v") || written == "" {
			fault(fmt.Errorf("%q is no minor version, such as 1.34", written), "kubernetes", strconv.Itoa(i))
		}
	}
	for i, id := range policy.Checks {
		if !checks.IsOwn(id) {
			fault(fmt.Errorf("%q is no id of a check of your own, which begins with x-; `profile` asks for hookproof's", id), "checks", strconv.Itoa(i))
		}
	}
	for field, allowances := range map[string][]Allowance{"skips": policy.Skips, "waivers": policy.Waivers} {
		for i, allowance := range allowances {
			fault(checks.ValidateStep(allowance.Check), field, strconv.Itoa(i), "check")
		}
	}
	return policy, yamlfile.JoinSome(errs...)
}

func minorOf(version string) string {
	if match := minorVersion.FindStringSubmatch(version); match != nil {
		return match[1]
	}
	return ""
}

// maxAge is 0 for no limit.
func (p *Policy) maxAge() (time.Duration, error) {
	if p.MaxAge == "" {
		return 0, nil
	}
	age, err := time.ParseDuration(p.MaxAge)
	if days, inDays := strings.CutSuffix(p.MaxAge, "d"); inDays {
		age, err = time.ParseDuration(days + "h")
		age *= 24
	}
	if err != nil || age <= 0 {
		return 0, fmt.Errorf("maxAge is %q; write a duration such as 48h or 7d", p.MaxAge)
	}
	return age, nil
}

func allows(allowances []Allowance, scenario, id string) bool {
	check, _, _ := strings.Cut(id, "/")
	return slices.ContainsFunc(allowances, func(allowance Allowance) bool {
		return (allowance.Check == id || allowance.Check == check) && (len(allowance.Scenarios) == 0 || slices.Contains(allowance.Scenarios, scenario))
	})
}
