package gate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/pkg/report"
)

func revisionOf(r *report.Report) int { return max(r.Revision, 1) }

// revisionOfCheck takes an id or check/step. A check that this hookproof does not know has no excuse.
func revisionOfCheck(id string) int {
	id, step, _ := strings.Cut(id, "/")
	check, err := checks.Find(id)
	if err != nil {
		return 1
	}
	return check.RevisionOf(step)
}

// revisionKnownTo is the newest revision that the hookproof which wrote a report is seen to have had.
// It runs all checks that it has, whatever the scenario's revision, so the report must hold them all.
func revisionKnownTo(r *report.Report) int {
	known := revisionOf(r)
	for _, result := range r.Checks {
		known = max(known, revisionOfCheck(result.ID))
		for _, step := range result.Steps {
			known = max(known, revisionOfCheck(result.ID+"/"+step.ID))
		}
	}
	return known
}

// newerChecks lists the checks and steps of a report's profile that came after it was written.
func newerChecks(r *report.Report) (ids []string) {
	wanted, _ := checks.For(r.Profile, hasWebhooks(r)) // an unknown profile is a reason to refuse
	known := revisionKnownTo(r)
	for _, check := range wanted {
		if check.RevisionOf("") > known {
			ids = append(ids, check.ID)
			continue
		}
		for _, step := range check.Steps {
			if check.RevisionOf(step.Name) > known {
				ids = append(ids, check.ID+"/"+step.Name)
			}
		}
	}
	return ids
}

// laterReasons has, by revision, the reasons to skip that came after their checks. A stored report holds
// only their words, so a reason that is reworded needs a further line. A policy must list any other skip.
var laterReasons = map[int][]string{
	2: {
		"a DaemonSet serves the webhooks",
		"a varied object can crash a handler",
		"looking for one needs --disrupt",
		"hookproof stores no generated ",
		"keeps the pods apart",
		"no Secret's owner promises this repair",
		"no entry is called on CREATE",
		"no validating entry is called on CREATE",
		"only an object with generateName was denied",
		"storing an object wakes the operator",
		"the operator has no validating entry",
		"the package pins its namespace",
		"the validating webhook answers, and denied none",
	},
	3: {
		"an admission policy is in force, and denied none",
		"changed no new object",
		"only its policies denied",
		"the Secret holds only the CA",
		"the package has only admission policies",
	},
}

// revisionOfSkip is that of the check or of the reason, whichever came later.
func revisionOfSkip(id, reason string) int {
	newest := revisionOfCheck(id)
	if checks.IsOwn(id) {
		return newest
	}
	for revision, phrases := range laterReasons {
		if slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(reason, phrase) }) {
			newest = max(newest, revision)
		}
	}
	return newest
}

// excused begins the skip that an earlier release wrote for a newer check which ended in an error, or did not run.
var excused = regexp.MustCompile(`^it came with revision \d+, after the scenario's, and could not be judged`)

// restoreUnjudged makes each such skip an error, and so too a check that has one among its steps and did not fail.
func restoreUnjudged(results []report.Check) (restored bool) {
	for i := range results {
		result := &results[i]
		hasExcusedStep := restoreUnjudged(result.Steps)
		isExcused := result.Status == report.Skip && excused.MatchString(result.Message)
		if isExcused || hasExcusedStep && result.Status != report.Fail {
			result.Status, restored = report.Error, true
		}
	}
	return restored
}
