package kustomize

import (
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func TestNoErrorQuotesASecret(t *testing.T) {
	for kustomization, says := range map[string]string{
		`secretGenerator: [{name: a, literals: [pw=q7z, "other: q7z"]}]`:                     "not of the form key=value",
		`secretGenerator: [{name: a, literals: ["=q7z\nq7z"]}]`:                              "not of the form key=value",
		`secretGenerator: [{name: a, literals: [pw=q7z], behavior: merge}]`:                  "cannot merge or replace",
		`secretGenerator: [{name: a, literals: [pw=q7z]}, {name: a, literals: ["pw=q7z}"]}]`: "must be merge or replace",
		`secretGenerator: [{name: a, literals: [pw=q7z, pw=q7z]}]`:                           "repeats the key `pw`",
		`secretGenerator: [{name: a, literals: [pw: q7z]}]`:                                  "invalid Kustomization",
		`secretGenerator: [{name: a, literals: [*q7z]}]`:                                     "unknown anchor",
		`secretGenerator: [{name: a, envs: [latin1.env]}]`:                                   "[latin1.env]: a line is not UTF-8",
		`secretGenerator: [{name: a, envs: [twice.env]}]`:                                    "repeats the key",
		`patches: [{patch: "stringData: {pw: q7z}"}]`:                                        "unable to parse",
		`patches: [{patch: "{apiVersion: v1, kind: Secret, stringData: {pw: q7z}"}]`:         "unable to parse",
		`resources: [nameless.yaml]`:                                                         "missing metadata.name",
	} {
		dir := testfiles.Write(t, map[string]string{
			"overlay/kustomization.yaml": "resources: [../base]", "base/kustomization.yaml": kustomization,
			"base/latin1.env": "PW=q7z\xe4\n", "base/twice.env": "q7z-and-more\nq7z-and-more\n",
			"base/nameless.yaml": "{apiVersion: v1, kind: Secret, stringData: {pw: q7z}}",
		})
		for _, root := range []string{"/base", "/overlay"} {
			spec := scenario.Install{Kustomize: &scenario.Kustomize{Path: dir + root}}
			_, err := New(t.Context(), &scenario.Scenario{Release: scenario.Release{Install: spec}}, install.Setting{Edits: &install.Edits{}})
			if err == nil || strings.Contains(err.Error(), "q7z") || !strings.Contains(err.Error(), says) {
				t.Errorf("%s, in %s: got %v", kustomization, root, err)
			}
		}
	}
}
