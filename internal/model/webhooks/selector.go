package webhooks

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

// SelectsOwnPods holds if a neighbour's pod with the usual labels would get none of the Service's traffic.
func SelectsOwnPods(backend *Backend) error {
	selector := labels.Set(backend.Service.Spec.Selector)
	if !isCommon(selector) {
		return nil
	}
	err := assert.Wanted("a selector that only this operator's pods match", "%s, in which no word is this operator's own", selector)
	return fmt.Errorf("%s: %w", backend, err)
}

// commonWords are those that scaffolds and charts use in the labels of any operator.
var commonWords = strings.Fields(`
	app application apps kubernetes k8s io name instance component part of managed created by version tier role type
	control plane controller controllers manager operator webhook webhooks hook admission validating validation validator
	mutating mutation mutator conversion server service svc system backend api apiserver main default core pod deployment
	leader primary injector inject certs tls admin
	helm kustomize olm heritage tiller true false enabled yes latest stable env environment prod production dev`)

var (
	wordSeparators = regexp.MustCompile(`[-_./]+`)
	versionNumber  = regexp.MustCompile(`^v?\d*$`)
)

// isCommon reports whether any neighbour could have the same labels without copying this operator's name.
func isCommon(selector labels.Set) bool {
	for key, value := range selector {
		for _, word := range wordSeparators.Split(strings.ToLower(key+"/"+value), -1) {
			if !slices.Contains(commonWords, word) && !versionNumber.MatchString(word) {
				return false
			}
		}
	}
	return true
}

// SelectsNoTask holds if the Service leads to no pod of the package's Jobs or hooks. namespace is that of an object which names none.
func SelectsNoTask(backend *Backend, shipped []*unstructured.Unstructured, namespace string) error {
	if backend.Exposed == nil {
		return nil
	}
	for _, object := range shipped {
		pod := objects.TaskPod(object)
		if pod == nil || cmp.Or(object.GetNamespace(), namespace) != backend.Namespace {
			continue
		}
		if _, isEndpoint := backend.ServerIn(pod); isEndpoint {
			err := assert.Wanted("a selector that only the webhook's pods match", "%s, which also matches the pods of %s %s, so calls go to them while they run",
				labels.Set(backend.Service.Spec.Selector), object.GetKind(), cmp.Or(object.GetName(), object.GetGenerateName()))
			return remedy.With(fmt.Errorf("%s: %w", backend, err), "Give those pods labels of their own, so that the Service's selector does not match them.")
		}
	}
	return nil
}
