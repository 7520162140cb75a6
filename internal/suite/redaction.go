package suite

import (
	"fmt"
	"slices"

	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/redact"
	"github.com/hookproof/hookproof/pkg/report"
)

// secrets are the values that no report or log may hold.
func (p *Plan) secrets() [][]byte {
	secrets := p.Path.Describe().Secrets
	for _, object := range slices.Concat(p.Prerequisites, p.CasePrerequisites, p.shipped) {
		for _, container := range objects.Containers(object) {
			secrets = append(secrets, redact.SecretsIn(map[string]any(container))...)
		}
		if object.GetKind() == "Secret" {
			secrets = append(secrets, redact.SecretsIn(object.Object["data"])...)
			secrets = append(secrets, redact.SecretsIn(object.Object["stringData"])...)
		}
	}
	return secrets
}

// redactCheck also bounds what an operator's messages add to the report.
func redactCheck(check *report.Check, secrets [][]byte) {
	texts := []*string{&check.Message, &check.Wanted, &check.Found}
	for i := range check.Evidence {
		texts = append(texts, &check.Evidence[i])
	}
	for i := 0; check.Timeline != nil && i < len(check.Timeline.Events); i++ {
		texts = append(texts, &check.Timeline.Events[i].Detail)
	}
	for _, text := range texts {
		*text = fmt.Sprintf("%.2000s", redact.Text(*text, secrets...))
	}
	redactChains(check.Chains, secrets)
	for i := range check.Steps {
		redactCheck(&check.Steps[i], secrets)
	}
}

func redactChains(chains []report.Chain, secrets [][]byte) {
	for _, chain := range chains {
		for i, link := range chain.Links {
			chain.Links[i].Problem = fmt.Sprintf("%.2000s", redact.Text(link.Problem, secrets...))
		}
	}
}
