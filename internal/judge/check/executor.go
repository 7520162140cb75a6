package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/host/stopwatch"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/report"
)

// Executor runs checks on one operator, one after another.
type Executor struct {
	Operator Restorer
	// PlatformAlive, if set, returns nil if the API server and the add-ons answer, and have not stopped since a moment.
	PlatformAlive func(ctx context.Context, since time.Time) error
	// OnFailure, if set, is called before anything is restored, while the evidence is still there.
	OnFailure func(ctx context.Context, id, step string, result *report.Check)
	// Keep, if set, writes the cases of a check's finding, and returns the name of the file.
	Keep func(id, comment string, list []*cases.Case) string
	// Exhibit, if set, takes the evidence of a failure that lies in the past. OnFailure follows it.
	Exhibit func(*objects.PodLogs)
	// Planned has the ids of all checks of the run, so that one can feed a later one.
	Planned []string
	// Elsewhere has the ids of those that other shards run.
	Elsewhere []string

	fed    map[string]fed
	failed []string // failed or warned, and not waived
	waived bool
	// broken is the first required check among those. One that is only recommended does not explain why admission fails.
	broken string
	// blocked is why no check that disturbs can run, and unjudged why none at all can.
	blocked, unjudged string
	// lastPassed is the last check to touch the install, if it passed.
	lastPassed string
	// knownGood is when the install was last seen healthy, or cleared away. Nothing before that can explain a failure.
	knownGood time.Time
	// losses maps each loss of entries to the check that failed for it.
	losses map[string]string
	// installFailed is set once the first install has failed with no waiver.
	installFailed bool
	// referrals wait for the checks that they belong to, by those checks' ids.
	referrals map[string][]Referral
}

// Execute runs a check, unless a premise has failed.
func (e *Executor) Execute(ctx context.Context, check *Check) report.Check {
	began := time.Now()
	result := e.execute(ctx, check)
	result.ID, result.Level, result.Seconds = check.ID, string(check.Level), stopwatch.Since(began)
	switch result.Status {
	case report.Fail, report.Warn:
		if failsOnlyInRecommendedSteps(check, result) {
			break
		}
		e.failed = append(e.failed, check.ID)
		if e.broken == "" && check.Level == Required {
			e.broken = check.ID
		}
		e.installFailed = e.installFailed || check.Effect == Installs
	case report.Waived:
		e.waived = true
	case report.Error:
		if check.Effect == Installs {
			e.unjudged = "the install could not be judged"
		}
	}
	return result
}

// failsOnlyInRecommendedSteps holds where a check's required part stands, so that the checks which need it can run.
func failsOnlyInRecommendedSteps(check *Check, result report.Check) bool {
	return len(result.Steps) > 0 && !slices.ContainsFunc(result.Steps, func(step report.Check) bool {
		return (step.Status == report.Fail || step.Status == report.Warn) && !check.step(step.ID).Recommended
	})
}

func (e *Executor) execute(ctx context.Context, check *Check) report.Check {
	facts := e.Operator.Facts()
	if check.NeedsWebhook && facts.HasOnlyPolicies() {
		return report.Check{Status: report.Skip, Message: onlyPolicies}
	}
	if reason := skipReason(check.Skip, facts); reason != "" {
		return report.Check{Status: report.Skip, Message: reason}
	}
	if reason := e.missingPremise(check, facts); reason != "" {
		return report.Check{Status: report.NotRun, Message: reason}
	}
	if check.Run != nil {
		return e.runStep(ctx, check, Step{Run: check.Run})
	}
	steps := slices.Clone(check.Steps)
	if check.EachEntry != nil {
		for _, backend := range webhooks.Group(facts.Baseline.Installed) {
			steps = append(steps, lists.Map(backend.Entries, check.EachEntry)...)
		}
	}
	if len(steps) == 0 {
		return classify("", ErrNoBackend)
	}
	var results []report.Check
	for _, step := range steps {
		began := time.Now()
		result := e.runStep(ctx, check, step)
		result.ID, result.Seconds = step.Name, stopwatch.Since(began)
		results = append(results, result)
	}
	return combine(results)
}

func (e *Executor) missingPremise(check *Check, facts Facts) string {
	if e.unjudged != "" {
		return e.unjudged
	}
	for _, premise := range check.Needs {
		if slices.Contains(e.failed, premise) {
			return "it needs " + premise + ", which failed"
		}
	}
	switch {
	case check.Effect != Disrupts && check.Effect != Replaces:
		return ""
	case facts.Unsettled != nil && e.broken != "" && !e.waived:
		return "it needs working admission, and " + e.broken + " failed"
	case facts.Unsettled != nil && !e.waived:
		return "the install never became healthy: " + facts.Unsettled.Error()
	}
	// One that makes its own install may well name the reason why no other could be made.
	if check.Effect == Replaces && facts.Unsettled == nil {
		return ""
	}
	return e.blocked
}

func skipReason(skip func(Facts) string, facts Facts) string {
	if skip == nil {
		return ""
	}
	return skip(facts)
}

func (e *Executor) runStep(ctx context.Context, check *Check, step Step) report.Check {
	facts := e.Operator.Facts()
	if reason := skipReason(step.Skip, facts); reason != "" {
		return report.Check{Status: report.Skip, Message: reason}
	}
	t := &T{Operator: e.Operator, result: &report.Check{}, check: check, executor: e, feeds: map[string]fed{}}
	t.keep = func(comment string, list []*cases.Case) string {
		if e.Keep == nil {
			return ""
		}
		return e.Keep(check.ID, comment, list)
	}
	earlier, isFed := e.fed[strings.TrimSuffix(check.ID+"/"+step.Name, "/")]
	message, err := earlier.message, earlier.err
	if isFed {
		t.result = earlier.result
	} else if err = e.begin(ctx, t, check); err == nil {
		message, err = step.Run(ctx, t)
	}
	if ctx.Err() != nil {
		return report.Check{Status: report.NotRun, Message: "the run ended first"}
	}
	result := classify(message, e.unlessReported(e.unlessSymptom(err, t), check))
	result.Evidence, result.Timeline, result.Chains = t.result.Evidence, t.result.Timeline, t.result.Chains
	result.Quotes, result.Differences = t.result.Quotes, t.result.Differences
	if result.Status == report.Fail {
		result.Remedy = check.remedyFor(err)
	}
	// With the API server or an add-on down, everything looks like the operator's fault, and an error is only a symptom.
	if e.PlatformAlive != nil && (result.Status == report.Fail || result.Status == report.Error) {
		since := e.knownGood
		if isFed || check.Effect == Concludes {
			since = time.Time{} // these judge what happened earlier in the run
		}
		if err := e.PlatformAlive(ctx, since); err != nil {
			result = report.Check{Status: report.Error, Message: err.Error()}
		}
	}
	if result.Status == report.Pass {
		e.keepFeeds(t.feeds)
	}
	if check.Effect != Reads && !isFed {
		e.lastPassed = ""
		if result.Status == report.Pass {
			e.lastPassed = check.ID
		}
	}
	result = Soften(result, check, step.Name, facts.Scenario, time.Now())
	e.noteLoss(err, check, result)
	if e.OnFailure != nil && !isFed && slices.Contains([]report.Status{report.Fail, report.Warn, report.Error}, result.Status) {
		e.OnFailure(ctx, check.ID, step.Name, &result)
	}
	return result
}

// unlessReported keeps an operator that loses a rule at each start from failing every check that restarts it.
func (e *Executor) unlessReported(err error, check *Check) error {
	var loss webhooks.Loss
	if !errors.As(err, &loss) || check.GuardsEntries {
		return err
	}
	if first := e.losses[loss.Error()]; first != "" {
		return NotRun(fmt.Sprintf("it met the loss that %s failed for: %s", first, loss.Lost[0]))
	}
	return err
}

func (e *Executor) noteLoss(err error, check *Check, result report.Check) {
	var loss webhooks.Loss
	if !errors.As(err, &loss) || result.Status != report.Fail {
		return
	}
	if e.losses == nil {
		e.losses = map[string]string{}
	}
	e.losses[loss.Error()] = check.ID
}

func (e *Executor) begin(ctx context.Context, t *T, check *Check) (err error) {
	t.Follows = check.Follows != "" && check.Follows == e.lastPassed
	facts := e.Operator.Facts()
	// An install that never worked is probed as it is, since that may name the cause.
	probesAsItIs := check.Effect == Probes && (facts.ReadOnly || facts.Unsettled != nil)
	switch {
	case check.Effect == Reads, probesAsItIs, t.Follows:
		t.Start, err = e.Operator.Review(ctx)
	case check.Effect == Probes, check.Effect == Disrupts:
		t.Start, err = e.restore(ctx)
	case check.Effect == Replaces:
		err = e.Operator.Purge(ctx)
		if err == nil {
			e.knownGood = time.Now()
		}
	}
	return err
}

// HandOver readies a healthy install for somebody who may do anything to it, so the next check trusts nothing of the last.
func (e *Executor) HandOver(ctx context.Context) error {
	_, err := e.restore(ctx)
	e.lastPassed = ""
	return err
}

// restore returns a snapshot of a healthy install. Its errors are given as text, since they are no
// failure of the check that is about to start.
func (e *Executor) restore(ctx context.Context) (*webhooks.Snapshot, error) {
	if e.blocked != "" {
		return nil, NotRun(e.blocked)
	}
	timeouts := e.Operator.Facts().Timeouts
	patience := timeouts.Repair
	if e.lastPassed != "" {
		patience = timeouts.Converge
	}
	snapshot, err := e.Operator.Recover(ctx, patience)
	if err != nil && e.lastPassed != "" && !errors.Is(err, ErrNotInstalled) {
		// A quiet reinstall would hide damage that came late.
		e.Operator.Discard()
		return nil, fmt.Errorf("the install broke after %s had passed: %s", e.lastPassed, err.Error())
	}
	if err != nil {
		snapshot, err = e.reinstall(ctx, err)
	}
	if err != nil {
		e.blocked = "no healthy install to start from: " + err.Error()
		if e.Operator.Facts().Unsettled != nil {
			return nil, NotRun(e.blocked) // under a waiver, which cannot make admission work
		}
		return nil, errors.New(e.blocked)
	}
	if len(snapshot.Backends) == 0 && !snapshot.HasOnlyPolicies() {
		return nil, ErrNoBackend
	}
	e.knownGood = time.Now()
	return snapshot, nil
}

// reinstall keeps one defect from failing every check that follows.
func (e *Executor) reinstall(ctx context.Context, unhealthy error) (*webhooks.Snapshot, error) {
	if e.Operator.Facts().Existing() {
		return nil, fmt.Errorf("the operator did not recover, and is not hookproof's to reinstall: %w", unhealthy)
	}
	if err := e.Operator.Purge(ctx); err != nil {
		return nil, err
	}
	if _, err := e.Operator.Act(ctx, Install{}); err != nil {
		return nil, err
	}
	settled, err := e.Operator.Act(ctx, Settle{})
	return settled.End, err
}
