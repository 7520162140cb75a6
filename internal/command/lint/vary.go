package lint

import (
	"context"
	"runtime"
	"slices"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/hookproof/hookproof/internal/command/vary"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/static"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/operator/install/helm"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Varied says what was tried with a chart's values.
type Varied struct {
	Values  int `json:"values"`
	Renders int `json:"renders"`
	// Refused counts the settings with which the chart did not render, and LeftOut those that were past the limit.
	Refused int    `json:"refused"`
	LeftOut int    `json:"leftOut,omitempty"`
	Idle    []Idle `json:"idle,omitempty"`
}

// Idle is a value that changes nothing in the chart's objects.
type Idle struct {
	Value string   `json:"value"`
	Set   []string `json:"set"`
	File  string   `json:"file"`
}

// Vary renders a chart with other values too, for Run to judge. It leaves any other package as it is.
func (s *Subject) Vary(ctx context.Context) error {
	if !s.IsChart() {
		return nil
	}
	s.path = helm.ForManyRenders(s.path)
	if _, err := s.path.Objects(); err != nil {
		return nil //nolint:nilerr // Run tells why, with the remedy
	}
	survey, err := vary.Explore(ctx, s.path)
	s.survey = &survey
	return err
}

// variant is a trial, as a subject that has been judged.
type variant struct {
	*Subject
	judged
}

// judgeSurvey returns each finding that only other values show, once.
func (s *Subject) judgeSurvey(redactor *redact.Redactor, now time.Time) (*Varied, []Finding) {
	trials := s.survey.Trials
	variants := make([]variant, len(trials))
	workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), len(trials), func(i int) { variants[i] = s.judgeTrial(trials[i], now) })
	varied := &Varied{Values: s.survey.Values, Renders: s.survey.Renders, LeftOut: s.survey.LeftOut}
	// The sets come first, since the redactor may later take a name that we made up for a secret.
	sets := lists.Map(trials, func(trial *vary.Trial) []string { return lists.Map(trial.Set, redactor.Message) })
	for _, change := range s.survey.Idle {
		varied.Idle = append(varied.Idle, Idle{Value: redactor.Message(change.Value), Set: lists.Map(change.Set, redactor.Message), File: s.locate(nil).File})
	}
	known := map[*vary.Trial]tally{}
	var findings []Finding
	told := map[string]int{}
	for i, trial := range trials {
		v := variants[i]
		if trial.Err != nil && len(v.findings) == 0 {
			varied.Refused++
		}
		inherited := tally{}
		for _, parent := range trial.Parents {
			inherited.include(known[parent])
		}
		fresh, all := inherited.sift(v.judged)
		known[trial] = all
		fresh = reportable(trial, fresh)
		if i == 0 || len(fresh) == 0 {
			continue
		}
		redactor.LearnFrom(v.judged.objects...)
		for _, finding := range fresh {
			if at, isTold := told[finding.key]; isTold {
				findings[at].addWay(sets[i])
				continue
			}
			described := v.describe(finding.Finding, redactor, now)
			described.Set = sets[i]
			told[finding.key] = len(findings)
			findings = append(findings, described)
		}
	}
	return varied, findings
}

// addWay notes other values that show the finding, unless they only add to some that are noted.
func (f *Finding) addWay(set []string) {
	isPart := func(noted []string) bool {
		return !slices.ContainsFunc(noted, func(assignment string) bool { return !slices.Contains(set, assignment) })
	}
	if !isPart(f.Set) && !slices.ContainsFunc(f.AlsoWith, isPart) {
		f.AlsoWith = append(f.AlsoWith, set)
	}
}

// mattersOfChoice are the checks that a user fails on purpose, by turning an entry off or having it fail open.
var mattersOfChoice = []string{"outage-fails-closed", "no-bypass"}

// reportable leaves out the findings that a trial's own values are to blame for, and the open questions.
func reportable(trial *vary.Trial, fresh []keyed) (kept []keyed) {
	for _, finding := range fresh {
		// A Secret or an Issuer that the chart lacks only after a rename is not one that the user supplies.
		isLost := finding.Object != nil && (finding.Check == "installs" || finding.Check == "secret-valid")
		if finding.Certainty == static.Unseen && isLost && trial.Renames() {
			finding.Certainty = static.Fault
			finding.Err = remedy.With(finding.Err, "Have every template take the name and the namespace from the same value.")
		}
		isOurMistake := trial.Change.IsGuess && finding.Check == "installs"
		if finding.Certainty != static.Unseen && !slices.Contains(mattersOfChoice, finding.Check) && !isOurMistake {
			kept = append(kept, finding)
		}
	}
	return kept
}

func (s *Subject) judgeTrial(trial *vary.Trial, now time.Time) variant {
	changed := *s
	changed.path, changed.origins, changed.isVariant = trial.Path, nil, true
	changed.scenario = new(*s.scenario)
	changed.scenario.Webhooks = true
	v := variant{Subject: &changed}
	switch kind := trial.Change.Kind; {
	case trial.Err != nil:
		if helm.GivesBrokenYAML(trial.Err) {
			broken := assert.Wanted("a chart that renders", "%v", trial.Err)
			v.findings = []static.Finding{{Check: "installs", Err: remedy.With(broken, "Mend the indentation or the quoting where the template prints this value.")}}
		}
	case !trial.HasWebhook() && len(trial.Parents) > 0 && trial.Parents[0].HasWebhook():
		changed.scenario.Webhooks = false
		v.judged = changed.judgeObjects(trial.Path, trial.Objects, now)
		// A Secret that the chart does not make with its webhooks on either is one that the user supplies.
		before := changed.judgeObjects(trial.Path, trial.Parents[0].Objects, now).findings
		v.findings = slices.DeleteFunc(v.findings, func(finding static.Finding) bool {
			return slices.ContainsFunc(before, func(earlier static.Finding) bool { return earlier.Err.Error() == finding.Err.Error() })
		})
	case len(trial.Parents) <= 1 && (kind == vary.Switch || kind == vary.Mode):
		v.judged, _ = changed.judge(now) // it has been rendered. Other templates are now in play, so it is also moved.
	default:
		v.judged = changed.judgeObjects(trial.Path, trial.Objects, now)
	}
	return v
}

// rulesScenario is what the rules may know of the scenario. What it says of the certificate and of
// the cluster does not hold for other values, with which the user would supply other things.
func (s *Subject) rulesScenario() *scenario.Scenario {
	switch {
	case s.isVariant && !s.scenario.Webhooks:
		return &scenario.Scenario{}
	case s.hasScenario && !s.isVariant:
		return s.scenario
	}
	return nil
}
