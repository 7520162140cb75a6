package redact

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/pkg/report"
)

// SecretsOf returns the values among some manifests that no report or log may hold.
func SecretsOf(manifests []*unstructured.Unstructured) (secrets [][]byte) {
	for _, object := range manifests {
		for _, container := range objects.Containers(object) {
			secrets = append(secrets, SecretsIn(map[string]any(container))...)
		}
		if object.GetKind() == "Secret" {
			secrets = append(secrets, SecretsIn(object.Object["data"])...)
			secrets = append(secrets, SecretsIn(object.Object["stringData"])...)
		}
	}
	return secrets
}

// Check strikes the secrets from a result. It also bounds what an operator's messages add to the report.
func Check(check *report.Check, secrets [][]byte) {
	texts := []*string{&check.Message, &check.Wanted, &check.Found}
	for i := range check.Evidence {
		texts = append(texts, &check.Evidence[i])
	}
	for i := 0; check.Timeline != nil && i < len(check.Timeline.Events); i++ {
		texts = append(texts, &check.Timeline.Events[i].Detail)
	}
	for _, text := range texts {
		*text = fmt.Sprintf("%.2000s", Text(*text, secrets...))
	}
	Chains(check.Chains, secrets)
	for i := range check.Steps {
		Check(&check.Steps[i], secrets)
	}
}

// Chains strikes the secrets from the links' problems.
func Chains(chains []report.Chain, secrets [][]byte) {
	for _, chain := range chains {
		for i, link := range chain.Links {
			chain.Links[i].Problem = fmt.Sprintf("%.2000s", Text(link.Problem, secrets...))
		}
	}
}
