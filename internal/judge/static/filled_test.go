package static

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var helm3 = Chart{IsClientSide: true}

func chartWith(template Template) Chart {
	return Chart{TemplateOf: func(*unstructured.Unstructured) Template { return template }}
}

func TestAShippedBundleThatIsFilled(t *testing.T) {
	bundle := func(value string) []string {
		return []string{"clientConfig: {", "clientConfig: {caBundle: " + value + ", "}
	}
	asHook := func(events string) []string {
		return append(bundle("Cg=="), "annotations: {cert", "annotations: {helm.sh/hook: '"+events+"', cert")
	}
	crd := func(versions string) string {
		return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.example.com` + injection + `}, spec: {
  group: example.com, scope: Namespaced, names: {kind: Gadget, plural: gadgets}, versions: [{name: v1, served: true, storage: true}` + versions + `],
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {caBundle: Cg==, service: {namespace: ops, name: hooks-webhook}}}}}}`
	}
	converted := crd(", {name: v2, served: true}")
	judgeAll(t, map[string]example{
		"empty":                {edits: bundle(`""`), applier: Helm, want: "fault reapply-keeps-trust: Flux puts back"},
		"empty, by kubectl":    {edits: bundle(`""`), want: "fault reapply-keeps-trust: conflict"},
		"with no value":        {edits: bundle("null"), applier: Helm, want: "fault reapply-keeps-trust: conflict"},
		"under Helm 3":         {edits: bundle("Cg=="), applier: Helm, chart: helm3, want: "risk reapply-keeps-trust: each upgrade"},
		"in somebody's render": {edits: bundle("Cg=="), applier: HelmOutput, want: "risk reapply-keeps-trust: puts back or"},
		"with a lookup":        {edits: bundle(`""`), applier: Helm, chart: chartWith(Template{MayChange: true}), want: "risk reapply-keeps-trust: another value"},
		"an install's hook":    {edits: asHook("post-install"), applier: Helm},
		"an upgrade's hook":    {edits: asHook("post-install,post-upgrade"), applier: Helm, want: "risk reapply-keeps-trust: each upgrade"},
		"in a CRD":             {add: converted, applier: Helm, want: "fault reapply-keeps-trust: conversion entry gadgets.example.com"},
		"with one version":     {add: crd(""), applier: Helm, want: "fault reapply-keeps-trust: conversion entry gadgets.example.com"},
		"in the crds folder":   {add: converted, applier: Helm, chart: chartWith(Template{InCRDFolder: true}), want: "fault reinstall-works: installs again"},
		"a CRD under Helm 3":   {add: converted, applier: Helm, chart: helm3},
	})
}

func TestAShippedSecretThatIsFilled(t *testing.T) {
	secret := func(fields string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: serving-cert}" + fields + "}"
	}
	mayFill := rights("default", "", "secrets", "update")
	byItself := func(fields, rights, want string) example {
		return example{edits: []string{injection, ""}, without: certManager, applier: Helm, add: secret(fields) + overEntries("default", "update") + rights, want: want}
	}
	const empty = `, data: {tls.crt: "", tls.key: ""}`
	underHelm3, ofTheUser := byItself(empty, mayFill, "risk reapply-keeps-trust: each upgrade"), byItself(empty, mayFill, "")
	underHelm3.chart, ofTheUser.owner = helm3, "user"
	judgeAll(t, map[string]example{
		"empty keys":      byItself(empty, mayFill, "fault reapply-keeps-trust: no key tls.crt and 1 more, since the operator fills it"),
		"a newline":       byItself(", data: {tls.crt: Cg==}", mayFill, "fault reapply-keeps-trust: conflict"),
		"no value":        byItself(", data: {tls.crt: null}", mayFill, "fault reapply-keeps-trust: conflict"),
		"as stringData":   byItself(`, stringData: {tls.crt: ""}`, mayFill, "risk reapply-keeps-trust: each upgrade"),
		"no data":         byItself("", mayFill, ""),
		"another key":     byItself(`, data: {note: ""}`, mayFill, ""),
		"no right":        byItself(empty, "", ""),
		"under Helm 3":    underHelm3,
		"the user's":      ofTheUser,
		"by cert-manager": {add: secret(empty), applier: Helm, want: "fault reapply-keeps-trust: cert-manager fills it"},
	})
}
