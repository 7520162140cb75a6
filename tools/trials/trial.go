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

	"github.com/hookproof/hookproof/internal/checks"
	"github.com/hookproof/hookproof/internal/render"
	"github.com/hookproof/hookproof/internal/spelling"
	"github.com/hookproof/hookproof/internal/suite"
	"github.com/hookproof/hookproof/internal/yamlfile"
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
	// May are further checks that the same cause may fail.
	May []string `yaml:"may"`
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

func load(ctx context.Context, dir string, only selection, options suite.Options) ([]*trial, error) {
	documents, err := yamlfile.Read(filepath.Join(dir, "expected.yaml"))
	if err != nil {
		return nil, err
	}
	var expectations []expectation
	if err := documents[0].DecodeStrict(&expectations); err != nil {
		return nil, err
	}
	chosen := strings.Fields(strings.ReplaceAll(only.names, ",", " "))
	var names []string
	var trials []*trial
	for _, expected := range expectations {
		if names = append(names, expected.Name); len(chosen) > 0 && !slices.Contains(chosen, expected.Name) {
			continue
		}
		// A healthy variant meets every check; a defect meets core and its own.
		options.Profile, options.Only = checks.Full, nil
		loaded, err := scenario.Load(filepath.Join(dir, expected.Name+".yaml"))
		if err != nil {
			return nil, err
		}
		if len(expected.Fails) > 0 {
			core, _ := checks.For(checks.Core, loaded.Webhooks) // a profile that exists
			options.Profile, options.Only = checks.Core, slices.Collect(maps.Keys(expected.Fails))
			for _, check := range core {
				options.Only = append(options.Only, check.ID)
			}
		} else if only.requiredOnly {
			options.Only = slices.Collect(maps.Keys(expected.Warns))
			full, _ := checks.For(checks.Full, true)
			for _, check := range full {
				if check.Level == checks.Required || check.Profile() == checks.Core {
					options.Only = append(options.Only, check.ID)
				}
			}
		}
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

func (t *trial) run(ctx context.Context, out io.Writer, platform *suite.Platform) {
	run := t.plan.Start(ctx, out, platform)
	var scaffoldErr error
	for i, check := range t.plan.InOrder() {
		if !t.plan.Selects(check) {
			continue
		}
		result := run.Check(check)
		if operator := run.Subject(); i == 0 && operator != nil {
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
	for _, check := range r.Checks {
		alarm := check.Status == report.Fail || check.Status == report.Warn
		if alarm {
			alarms = append(alarms, check.ID)
		}
		cause, named := expected[check.Status][check.ID]
		switch {
		case check.Status == report.Pass, check.Status == report.Skip, check.Filtered:
		case named && strings.Contains(check.Message, cause), alarm && slices.Contains(e.May, check.ID):
		case check.Status == report.NotRun && len(e.Fails) > 0: // its premise failed
		default:
			problems = append(problems, fmt.Sprintf("%s: %s: %s", check.ID, check.Status, render.Plain(check.Message)))
		}
	}
	return alarms, problems
}
