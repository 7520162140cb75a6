package checks

import "github.com/hookproof/hookproof/internal/judge/check"

// PathsAgree compares reports, so the gate judges it. Only its explanation stands here.
var PathsAgree = &check.Check{
	ID: "paths-agree", Level: check.Required,
	Holds:      "On each Kubernetes version, all scenarios with webhooks registered the same rules and failure policies, shipped the same schemas in their CRDs, and gave each case the same verdict.",
	How:        "The gate compares the entries as the API server defaulted them, matched by type and path, since OLM changes names and selectors. It compares the served versions and the schemas of each CRD that two packages both ship, less the descriptions, and the verdict on each case that two scenarios both sent. A package with no webhook differs from those that have some, unless its scenario says `webhooks: false`.",
	Why:        "Each package holds its own copy of the rules. Users of one should not get less validation than users of another.",
	InTheField: "A webhook is added to the kustomization, and the chart or the bundle is forgotten. A chart ships its CRDs without their schemas, and stores a misspelt field. Each passes its own tests.",
	Remedy:     "Generate the rules and the CRDs of every package from one source, and fail the build when one is stale.",
}
