package checks

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/report"
)

func installMeets(found string) func(*operator) {
	return after[check.Install](func(o *operator) { o.ActErr = assert.Wanted("the install to succeed", "%s", found) })
}

const (
	lacksSecret = `container a waiting (FailedMount: MountVolume.SetUp failed for volume "tls" : secret "tls" not found)`
	crashes     = "container a exited with status 1: Error"
)

var causeExamples = []example{
	{id: "installs", name: "no Secret", script: installMeets(lacksSecret), status: report.Fail, says: "FailedMount", advises: "Make the Secret"},
	{id: "installs", name: "its own webhook", script: installMeets(`failed calling webhook "a": connection refused`), status: report.Fail, advises: "later hook"},
	{id: "installs", name: "a crash", script: installMeets(crashes), status: report.Fail, says: crashes, hidesCause: true},
	{id: "installs", name: "a denial", script: installMeets(`admission webhook "a" denied the request: no`), status: report.Fail, says: "denied", hidesCause: true},
	{id: "reinstall-works", name: "no Secret", script: installMeets(lacksSecret), status: report.Fail, says: "a second clean install", advises: "Make the Secret"},
	{id: "reinstall-works", name: "a crash", script: installMeets(crashes), status: report.Fail, says: crashes, hidesCause: true},
}

func TestARemedyIsOneSentence(t *testing.T) {
	for _, c := range Explained() {
		if regexp.MustCompile(`\. [A-Z]`).MatchString(c.Remedy) {
			t.Errorf("%s: %s", c.ID, c.Remedy)
		}
	}
	if !strings.Contains(rolloutNoDrops.Remedy, "preStop") {
		t.Errorf("the usual cure is missing: %s", rolloutNoDrops.Remedy)
	}
}

// failuresOf runs checks as one run, and returns the results of those that fail or warn.
func failuresOf(t *testing.T, script func(*operator), planned ...*check.Check) (ids []string, results []report.Check) {
	o := checktest.New(t)
	script(o)
	executor := &check.Executor{Operator: o}
	for _, c := range planned {
		executor.Planned = append(executor.Planned, c.ID)
	}
	for _, c := range planned {
		if result := executor.Execute(t.Context(), c); result.Status == report.Fail || result.Status == report.Warn {
			ids, results = append(ids, c.ID), append(results, result)
		}
	}
	return ids, results
}

func TestAFailedInstallIsOneFailure(t *testing.T) {
	runs := func(o *operator) { o.Pods[0].Pod.Status.Phase = corev1.PodRunning }
	neverStarts := func(o *operator) { o.Pods[0].Pod.Status.Phase = corev1.PodPending }
	for name, test := range map[string]struct {
		script func(*operator)
		want   []string
	}{
		"a pod that never starts": {together(unready, neverStarts, func(o *operator) { o.Secret = nil; o.Publish() }), []string{"installs"}},
		"a pod that is not Ready": {together(unready, runs), []string{"installs"}},
		"and the reason for that": {together(unready, runs, trustAnother), []string{"installs", "cabundle-matches"}},
	} {
		got, _ := failuresOf(t, after[check.Install](test.script), installs, webhooksRegistered, secretValid, secretMounted, cabundleMatches, servedChainTrusted)
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAFailedConversionIsOneFinding(t *testing.T) {
	// The API server converts an object for the entries that want another version, so the failure comes in their place.
	script := together(mutates(func(map[string]any) {}), secondVersion("v2", shouts), func(o *operator) {
		o.Mutate = func(r review) cases.Outcome {
			if r.Spec()["parts"] != nil || r.Verb == cases.Label {
				return cases.Classify("Internal error occurred: conversion webhook for example.com/v2, Kind=Widget failed: no such part")
			}
			return cases.Outcome{}
		}
	})
	ids, results := failuresOf(t, script, entriesAnswer, objectsManageable, survivesVariations, mutationIdempotent, mutationKeepsFields, conversionRoundTrips)
	if !slices.Equal(ids, []string{"conversion-round-trips"}) {
		t.Fatalf("got %+v", results)
	}
	if got := results[0]; !strings.HasPrefix(got.Found, "a failed conversion") || strings.Contains(got.Message, "findings") || !strings.Contains(got.Remedy, "the conversion") {
		t.Errorf("got %s\nremedy: %s", got.Message, got.Remedy)
	}
	// With nobody to leave it to, it is not lost.
	if _, results = failuresOf(t, script, objectsManageable); len(results) != 1 || !strings.Contains(results[0].Remedy, "the conversion") {
		t.Errorf("got %+v", results)
	}
}

func TestAFailedHandshakeShowsTheLogOfItsMoment(t *testing.T) {
	o := checktest.New(t)
	sighted(trustAnother)(o)
	then := &objects.PodLogs{}
	o.Known.Sightings[0].Logs = then
	var shown *objects.PodLogs
	executor := &check.Executor{Operator: o, Exhibit: func(logs *objects.PodLogs) { shown = logs }}
	if got := executor.Execute(t.Context(), readyImpliesServing); got.Status != report.Fail || shown != then {
		t.Errorf("got %s, with %v", got.Status, shown)
	}
}
