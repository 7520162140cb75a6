package webhooks

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
)

// Namespace is a place for cases, with the labels that it has or is to get.
type Namespace struct {
	Name   string
	Labels map[string]string
}

// ChooseNamespace finds the namespace in which the most requests reach the most entries. It tries
// the usual one and those that the selectors name, each with the labels that they ask for. lookUp
// returns the labels that a namespace has, and whether cases may be sent there.
func ChooseNamespace(entries Entries, requests []Request, usual string, lookUp func(name string) (map[string]string, bool)) Namespace {
	best, bestScore := Namespace{Name: usual}, -1
	for _, name := range append([]string{usual}, namedNamespaces(entries)...) {
		present, allowed := lookUp(name)
		if !allowed {
			continue
		}
		candidate := Namespace{name, labels.Merge(present, labels.Set{corev1.LabelMetadataName: name})}
		score := reach(entries, requests, candidate)
		for _, entry := range entries {
			// The labels that it has come last, so that none is overwritten.
			labelled := Namespace{name, labels.Merge(labelsFor(entry.NamespaceSelector), candidate.Labels)}
			if better := reach(entries, requests, labelled); better > score {
				candidate, score = labelled, better
			}
		}
		if score > bestScore {
			best, bestScore = candidate, score
		}
	}
	return best
}

func reach(entries Entries, requests []Request, namespace Namespace) (calls int) {
	for _, request := range requests {
		if request.Namespace == "" {
			continue
		}
		request.Namespace, request.NamespaceLabels = namespace.Name, namespace.Labels
		calls += lists.Count(entries, func(entry Entry) bool { return entry.Match(request) == Selected })
	}
	return calls
}

// namedNamespaces leaves out Kubernetes' own, where no case belongs.
func namedNamespaces(entries Entries) (names []string) {
	for _, entry := range entries {
		selector := entry.NamespaceSelector
		if selector == nil {
			continue
		}
		names = append(names, selector.MatchLabels[corev1.LabelMetadataName])
		for _, requirement := range selector.MatchExpressions {
			if requirement.Key == corev1.LabelMetadataName && requirement.Operator == metav1.LabelSelectorOpIn {
				names = append(names, requirement.Values...)
			}
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" || strings.HasPrefix(name, "kube-") })
	slices.Sort(names)
	return slices.Compact(names)
}

// labelsFor returns the labels that a selector needs to be there.
func labelsFor(selector *metav1.LabelSelector) map[string]string {
	needed := map[string]string{}
	if selector == nil {
		return needed
	}
	for _, requirement := range selector.MatchExpressions {
		switch requirement.Operator {
		case metav1.LabelSelectorOpExists:
			needed[requirement.Key] = "true"
		case metav1.LabelSelectorOpIn:
			needed[requirement.Key] = requirement.Values[0]
		}
	}
	maps.Copy(needed, selector.MatchLabels)
	return needed
}

// LabelsWanted are those that an object of a resource needs, for the entry to select it.
func (e Entry) LabelsWanted(resource schema.GroupVersionResource) map[string]string {
	wanted := labelsFor(e.ObjectSelector)
	if resource == objects.Namespaces {
		maps.Copy(wanted, labelsFor(e.NamespaceSelector))
	}
	return wanted
}

// NamespaceFor finds one that the entry selects, among those that it names and a spare one for its
// labels, whose name begins with usual. lookUp is as for ChooseNamespace.
func (e Entry) NamespaceFor(usual string, lookUp func(name string) (map[string]string, bool)) (Namespace, bool) {
	wanted := labelsFor(e.NamespaceSelector)
	spare := fmt.Sprintf("%s-%.3x", usual, sha256.Sum256([]byte(labels.Set(wanted).String())))
	for _, name := range append(namedNamespaces(Entries{e}), spare) {
		present, allowed := lookUp(name)
		all := labels.Merge(labels.Merge(wanted, present), labels.Set{corev1.LabelMetadataName: name})
		if allowed && selects(e.NamespaceSelector, all) {
			return Namespace{name, all}, true
		}
	}
	return Namespace{}, false
}

// Typical lists a request for each rule of each entry, to choose a namespace by where there are no cases.
func (list Entries) Typical() (requests []Request) {
	for _, entry := range list {
		for _, trigger := range entry.Triggers() {
			requests = append(requests, Request{Operation: trigger.Operation, Resource: trigger.Resource, Namespace: "any", Labels: labelsFor(entry.ObjectSelector)})
		}
	}
	return requests
}
