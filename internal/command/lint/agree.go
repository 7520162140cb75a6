package lint

import (
	"cmp"
	"errors"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/judge/static"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/pkg/assert"
)

// comparePaths is the check paths-agree. inv is nil for a package that could not be read.
func comparePaths(agreement *webhooks.Agreement, name string, inv *inventory.Inventory) []static.Finding {
	findings := compareRules(agreement, name, inv)
	if inv == nil {
		return findings
	}
	for _, difference := range agreement.AddSchemas(name, inventory.SchemasOf(inv.Definitions)) {
		findings = append(findings, static.Finding{
			Check: checks.PathsAgree.ID, Object: inv.Find("CustomResourceDefinition", "", difference.CRD),
			Err: assert.Wanted("the same schemas in every package", "that %s", difference.Text),
		})
	}
	return findings
}

func compareRules(agreement *webhooks.Agreement, name string, inv *inventory.Inventory) []static.Finding {
	if inv == nil || !showsRules(inv) {
		return []static.Finding{{Certainty: static.Unseen, Check: checks.PathsAgree.ID, Err: errors.New("its rules are not in the package, and were not compared with the others")}}
	}
	entries := slices.Clone(inv.Entries)
	if len(entries) == 0 {
		entries = slices.Clone(inv.AdmissionPolicies.InUse().Distinct()) // as a report has them
	}
	for i, entry := range entries {
		// The gate compares them as the API server defaulted them.
		if entry.Type() != webhooks.Conversion {
			entries[i].FailurePolicy = cmp.Or(entry.FailurePolicy, new(admissionv1.Fail))
		}
	}
	if difference := agreement.Add(name, webhooks.Describe(entries)); difference != "" {
		return []static.Finding{{Check: checks.PathsAgree.ID, Err: assert.Wanted("the same rules in every package", "that %s", difference)}}
	}
	return nil
}

// showsRules reports whether a package's rules are known. One with no entry is known to have
// none if it installs the operator, and that operator may register none.
func showsRules(inv *inventory.Inventory) bool {
	if len(inv.Entries) == 0 {
		return len(inv.Workloads) > 0 && !inv.MayRegister()
	}
	return !slices.ContainsFunc(inv.Entries, func(entry webhooks.Entry) bool { return len(entry.Rules) == 0 && entry.Type() != webhooks.Conversion })
}
