package webhooks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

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
