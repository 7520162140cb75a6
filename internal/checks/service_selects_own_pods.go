package checks

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/pkg/assert"
)

var serviceSelectsOwnPods = &check.Check{
	ID: "service-selects-own-pods", Level: check.Recommended, Effect: check.Disrupts, Needs: working,
	Holds:      "A neighbour's pod with the usual labels would get no traffic.",
	How:        "Reads each Service's selector. It is too common if every word of its keys and values is one that any operator uses, such as controller, manager, webhook or component.",
	Why:        "Operators share namespaces, under OLM most of all. A neighbour's pod answers with the wrong certificate, or not at all.",
	InTheField: "The selector is just control-plane: controller-manager.",
	Remedy:     "Add a label that only this operator has, such as app.kubernetes.io/name, to the selector. Under OLM, add it to the Deployment's.",
	Run: func(_ context.Context, t *check.T) (string, error) {
		for _, backend := range t.Start.Backends {
			selector := labels.Set(backend.Service.Spec.Selector)
			if isCommon(selector) {
				err := assert.Wanted("a selector that only this operator's pods match", "%s, in which no word is this operator's own", selector)
				return "", fmt.Errorf("%s: %w", backend, err)
			}
			t.Notef("%s selects %s", backend, selector)
		}
		return "each selector has a word beyond those that any operator uses", nil
	},
}

// commonWords are those that scaffolds and charts use in the labels of any operator.
var commonWords = strings.Fields(`
	app application apps kubernetes k8s io name instance component part of managed created by version tier role type
	control plane controller controllers manager operator webhook webhooks hook admission validating validation validator
	mutating mutation mutator conversion server service svc system backend api apiserver main default core pod deployment
	leader primary injector inject certs cert tls admin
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
