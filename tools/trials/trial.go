package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/host/spelling"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/model/yamlfile"
	"github.com/hookproof/hookproof/internal/platform/target"
	"github.com/hookproof/hookproof/internal/report/render"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// expectation is one item of a set's expected.yaml. It stands apart from the scenario of the same
// name, so that the harness cannot know it.
type expectation struct {
	Name  string `yaml:"name"`
	About string `yaml:"about"`
	// Kinds are numbers from docs/defects.md.
	Kinds []int `yaml:"kinds"`
	// Fails and Warns map checks to words of the message that must name the cause.
	Fails map[string]string `yaml:"fails"`
	Warns map[string]string `yaml:"warns"`
	// Says maps checks to "status: words", where the words stand in the message or the remedy of the check, or of a step with its status.
	Says map[string]string `yaml:"says"`
	// May are further checks that the same cause may fail.
	May []string `yaml:"may"`
	// Lint are the checks under which `hookproof lint` has a finding. The run has them too, and none may pass.
	Lint []string `yaml:"lint"`
	// Profile is core for a variant that differs in nothing that full would meet, but for the checks that it names.
	Profile string `yaml:"profile"`

	isDefect bool
}

type trial struct {
	expectation
	plan *suite.Plan

	ran             bool
	alarms          []string
	problems        []string
	scaffoldNotices bool
}

// selection narrows a set. The zero value is all of it.
type selection struct {
	names        string // separated by commas
	requiredOnly bool
}

func readExpectations(dir string) (expectations []expectation, err error) {
	documents, err := yamlfile.Read(filepath.Join(dir, "expected.yaml"))
	if err == nil {
		err = documents[0].DecodeStrict(&expectations)
	}
	return expectations, err
}

func load(ctx context.Context, dir string, only selection, options suite.Options) ([]*trial, error) {
	expectations, err := readExpectations(dir)
	if err != nil {
		return nil, err
	}
	chosen := strings.Fields(strings.ReplaceAll(only.names, ",", " "))
	var names []string
	var trials []*trial
	for _, expected := range expectations {
		names = append(names, expected.Name)
		if len(chosen) > 0 && !slices.Contains(chosen, expected.Name) {
			continue
		}
		loaded, err := scenario.Load(filepath.Join(dir, expected.Name+".yaml"))
		if err != nil {
			return nil, err
		}
		expected.isDefect = filepath.Base(dir) == "defects"
		options.Profile, options.Only = expected.checksFor(loaded, only.requiredOnly)
		plan, err := suite.NewPlan(ctx, loaded, options)
		if err != nil {
			return nil, err
		}
		trials = append(trials, &trial{expectation: expected, plan: plan})
	}
	for _, name := range chosen {
		if err := spelling.Unknown("name", name, names); err != nil {
			return nil, err
		}
	}
	return trials, nil
}

// checksFor has a healthy variant meet every check, and a defect core and those that it names.
func (e expectation) checksFor(s *scenario.Scenario, requiredOnly bool) (profile string, only []string) {
	isCoreOnly := e.isDefect || e.Profile == checks.Core
	if !isCoreOnly && !requiredOnly {
		return checks.Full, nil
	}
	only = slices.Clone(e.Lint)
	for _, named := range []map[string]string{e.Fails, e.Warns, e.Says} {
		only = slices.AppendSeq(only, maps.Keys(named))
	}
	full, _ := checks.For(checks.Full, s.Webhooks) // a profile that exists
	for _, c := range full {
		isWanted := !isCoreOnly && c.Level == check.Required
		if isWanted || checks.ProfileOf(c) != checks.Full {
			only = append(only, c.ID)
		}
	}
	return checks.Core, only
}

func (t *trial) run(ctx context.Context, out io.Writer, cluster *target.Fresh) {
	run := t.plan.StartOn(ctx, out, cluster)
	var scaffoldErr error
	for i, check := range t.plan.InOrder() {
		result := run.Check(check)
		if operator := run.Operator(); i == 0 && operator != nil {
			t.scaffoldNotices, scaffoldErr = scaffoldNotices(ctx, operator)
			// No test goes on past an install that fails.
			t.scaffoldNotices = t.scaffoldNotices || check.ID == "installs" && result.Status == report.Fail
		}
	}
	result := run.Finish()
	t.ran = true
	t.alarms, t.problems = t.judge(result.Report)
	if err := errors.Join(result.Err, scaffoldErr); err != nil {
		t.problems = append(t.problems, render.Plain(err.Error()))
	}
}

// judge lists the checks that failed or warned, and each way in which that is not what was expected.
func (e expectation) judge(r *report.Report) (alarms, problems []string) {
	expected := map[report.Status]map[string]string{report.Fail: e.Fails, report.Warn: e.Warns}
	for status, causes := range expected {
		for id, cause := range causes {
			if !slices.ContainsFunc(r.Checks, func(check report.Check) bool {
				return check.ID == id && check.Status == status && strings.Contains(check.Message, cause)
			}) {
				problems = append(problems, fmt.Sprintf("%s should %s and say %q", id, status, cause))
			}
		}
	}
	for id, words := range e.Says {
		index := slices.IndexFunc(r.Checks, func(check report.Check) bool { return check.ID == id })
		if index < 0 || !says(r.Checks[index], words) {
			problems = append(problems, fmt.Sprintf("%s should say %q", id, words))
		}
	}
	for _, check := range r.Checks {
		alarm := check.Status == report.Fail || check.Status == report.Warn
		if alarm {
			alarms = append(alarms, check.ID)
		}
		cause, named := expected[check.Status][check.ID]
		isLinted := slices.Contains(e.Lint, check.ID)
		switch {
		case isLinted && (check.Status == report.Pass || check.Status == report.Skip):
			problems = append(problems, fmt.Sprintf("%s: %s, though lint has a finding", check.ID, check.Status))
		case check.Status == report.Pass, check.Status == report.Skip, check.Filtered:
		case isLinted && alarm && e.isDefect && !named:
		case named && strings.Contains(check.Message, cause), alarm && slices.Contains(e.May, check.ID):
		case e.Says[check.ID] != "" && says(check, e.Says[check.ID]):
		case check.Status == report.NotRun && e.isDefect: // its premise failed
		default:
			problems = append(problems, fmt.Sprintf("%s: %s: %s", check.ID, check.Status, render.Plain(check.Message)))
		}
	}
	return alarms, problems
}

func says(result report.Check, expected string) bool {
	status, words, _ := strings.Cut(expected, ": ")
	hasWords := func(part report.Check) bool {
		return string(part.Status) == status && strings.Contains(part.Message+" "+part.Remedy, words)
	}
	return hasWords(result) || string(result.Status) == status && slices.ContainsFunc(result.Steps, hasWords)
}
