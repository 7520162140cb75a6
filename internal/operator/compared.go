package operator

import (
	"context"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/explore/compare"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func (e extras) Compared(ctx context.Context) (*compare.Release, error) {
	if err := e.prepareCases(ctx); err != nil {
		return nil, err
	}
	snapshot, err := e.o.Observe(ctx)
	if err != nil {
		return nil, err
	}
	tokens, err := e.tokens(ctx)
	if err != nil {
		return nil, err
	}
	s := e.o.definition.Scenario
	words := slices.Concat(tokens, versionsOf(&s.Release), versionsOf(s.UpgradeFrom), namesIn(snapshot), e.o.Release.Namespaces(), e.o.Admission.Namespaces.InUse())
	var repositories []string
	for _, pod := range snapshot.AllPods() {
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			repository := images.Repository(container.Image)
			tag, _, _ := strings.Cut(strings.TrimPrefix(container.Image, repository+":"), "@")
			repositories, words = append(repositories, repository), append(words, tag)
		}
	}
	return compare.NewRelease(ctx, e.o.Admission.NewWideExplorer(), compare.NewOwn(words, repositories))
}

// token is a Secret's value that a chart or an operator may have drawn at random.
var token = regexp.MustCompile(`^[!-~]{12,256}$`)

// tokens lists those of the install's Secrets, since a mutator may hand one on.
func (e extras) tokens(ctx context.Context) (values []string, err error) {
	for _, namespace := range e.o.Release.Namespaces() {
		secrets, err := e.o.Client.CoreV1().Secrets(namespace).List(ctx, metav1.ListOptions{FieldSelector: "type=Opaque"})
		if err != nil {
			return nil, err
		}
		for _, secret := range secrets.Items {
			for _, value := range secret.Data {
				if token.Match(value) {
					values = append(values, string(value))
				}
			}
		}
	}
	return values, nil
}

// linkedValue is one that -X gives a Go variable.
var linkedValue = regexp.MustCompile(`=['"]?([^\s'"=]+)`)

// versionsOf lists what a scenario calls a release, which may be nil.
func versionsOf(release *scenario.Release) (versions []string) {
	if release == nil {
		return nil
	}
	versions = append(versions, release.Tag[strings.LastIndex(release.Tag, "/")+1:])
	if release.Published != nil {
		versions = append(versions, release.Published.Version)
	}
	for _, image := range release.Images {
		for _, match := range linkedValue.FindAllStringSubmatch(image.LDFlags, -1) {
			versions = append(versions, match[1])
		}
	}
	return versions
}

// namesIn lists the versions that an install's pods are labelled with, and the values that no other install has.
func namesIn(snapshot *webhooks.Snapshot) (names []string) {
	for _, pod := range snapshot.AllPods() {
		names = append(names, pod.Name, pod.Status.PodIP, pod.Labels["app.kubernetes.io/version"], pod.Labels["helm.sh/chart"])
	}
	for _, backend := range snapshot.Backends {
		if backend.Service != nil {
			names = append(names, backend.Service.Spec.ClusterIP)
		}
	}
	for _, entry := range snapshot.Entries {
		names = append(names, strings.TrimSpace(string(entry.Bundle())), base64.StdEncoding.EncodeToString(entry.Bundle()))
	}
	return names
}
