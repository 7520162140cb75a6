// Package lint reads packages with no cluster, has the rules judge them, and gives each finding the
// status that a run would.
package lint

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/judge/static"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/report"
)

// Result is the output of the command. It has no pass: a rule that holds shows little of what its check asks.
type Result struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Packages   []Package `json:"packages"`
	Findings   []Finding `json:"findings"`
	// Unseen are the questions that the objects leave open. Their status is not-run.
	Unseen []Finding `json:"unseen"`
}

// Package is one that was read.
type Package struct {
	Name     string   `json:"name"`
	Objects  int      `json:"objects"`
	Entries  int      `json:"entries"`
	Policies int      `json:"policies,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	Varied   *Varied  `json:"varied,omitempty"`
}

// Finding is one fault, under the id of the check that would fail.
type Finding struct {
	Package string `json:"package"`
	Check   string `json:"check"`
	Step    string `json:"step,omitempty"`
	// Status is fail, warn or waived.
	Status report.Status `json:"status"`
	// Risk is set if the operator's code may make up for it.
	Risk    bool           `json:"risk,omitempty"`
	Object  string         `json:"object,omitempty"`
	File    string         `json:"file"`
	Line    int            `json:"line,omitempty"`
	Message string         `json:"message"`
	Remedy  string         `json:"remedy,omitempty"`
	Waiver  *report.Waiver `json:"waiver,omitempty"`
	// Set has the further values that show it, as for `helm --set`, and AlsoWith any others that do.
	Set      []string   `json:"set,omitempty"`
	AlsoWith [][]string `json:"alsoWith,omitempty"`
}

// Count is the number of findings with a status.
func (r Result) Count(status report.Status) int {
	return lists.Count(r.Findings, func(finding Finding) bool { return finding.Status == status })
}

// Run judges each subject, and compares their rules. It fails for one that does not render.
func Run(subjects []*Subject, now time.Time) (Result, error) {
	result := Result{APIVersion: "hookproof/v1", Kind: "Lint", Findings: []Finding{}, Unseen: []Finding{}}
	var agreement webhooks.Agreement
	for _, s := range subjects {
		if err := checks.ValidateWaivers(s.scenario); err != nil {
			return result, err
		}
		found, err := s.judge(now)
		redactor := s.redactor(found)
		if err != nil {
			return result, errors.New(redactor.Message(err.Error()))
		}
		repeats, notes := s.describeRepeats(found.repeats)
		notes = append(notes, s.versionNotes()...)
		found.findings = slices.Concat(found.findings, repeats, s.judgeReplaced(found, now))
		if len(subjects) > 1 && s.scenario.Webhooks {
			found.findings = append(found.findings, comparePaths(&agreement, redactor.Message(s.Name), found.inventory)...)
		}
		result.Packages = append(result.Packages, Package{
			Name: redactor.Message(s.Name), Objects: len(found.objects), Entries: len(found.entries), Policies: len(found.policies),
			Notes: append(check.ReviewWaivers(s.scenario.Waivers, nil, now), lists.Map(notes, redactor.Message)...),
		})
		for _, finding := range found.findings {
			described := s.describe(finding, redactor, now)
			if finding.Certainty == static.Unseen {
				result.Unseen = append(result.Unseen, described)
			} else {
				result.Findings = append(result.Findings, described)
			}
		}
		if s.survey != nil {
			varied, further := s.judgeSurvey(redactor, now)
			result.Packages[len(result.Packages)-1].Varied = varied
			result.Findings = append(result.Findings, further...)
		}
	}
	return result, nil
}

func (s *Subject) redactor(found judged) *redact.Redactor {
	redactor := &redact.Redactor{}
	if s.path != nil {
		redactor.Learn(s.path.Describe().Secrets...)
	}
	redactor.LearnFrom(slices.Concat(s.beside, found.objects)...)
	return redactor
}

// checkOf returns the check with an id. Rules name only those that exist, and a test holds them to that.
func checkOf(id string) check.Check {
	return *lists.First(checks.Explained(), func(c *check.Check) bool { return c.ID == id })
}

func (s *Subject) describe(finding static.Finding, redactor *redact.Redactor, now time.Time) Finding {
	id, step, _ := strings.Cut(finding.Check, "/")
	origin := s.locate(finding.Object)
	described := Finding{
		Package: redactor.Message(s.Name), Check: id, Step: step, Status: report.NotRun, File: origin.File, Line: origin.Line,
		Message: redactor.Message(finding.Err.Error()),
	}
	if finding.Object != nil {
		described.Object = redactor.Message(finding.Object.GetKind() + " " + finding.Object.GetName())
	}
	if finding.Certainty == static.Unseen {
		return described
	}
	c := checkOf(id)
	if finding.Certainty == static.Risk {
		c.Level, described.Risk = check.Recommended, true
	}
	softened := check.Soften(report.Check{Status: report.Fail}, &c, step, s.scenario, now)
	described.Status, described.Waiver, described.Remedy = softened.Status, softened.Waiver, cmp.Or(remedy.Of(finding.Err), c.Remedy)
	return described
}
