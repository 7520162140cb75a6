package suite

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/internal/platform/admit"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/internal/report/diagnostics"
	"github.com/hookproof/hookproof/pkg/report"
)

func (r *Run) note(text string) { r.report.Notes = append(r.report.Notes, text) }

// noteInstall records what the install registered and runs, for the gate to compare with other runs.
func (r *Run) noteInstall() error {
	snapshot, err := r.operator.Review(r.ctx)
	if err != nil {
		return err
	}
	r.report.Webhooks = webhooks.Describe(snapshot.Entries)
	if snapshot.HasOnlyPolicies() && r.plan.Scenario.Webhooks {
		r.report.Webhooks = webhooks.Describe(snapshot.Policies.InUse().Distinct())
	}
	r.report.Schemas = inventory.SchemasOf(inventory.DefinitionsIn(r.operator.Release.Shipped())).Digests()
	if r.plan.Scenario.Webhooks {
		r.report.Chains = webhooks.DescribeChains(snapshot)
	}
	if namespace := r.operator.Admission.Namespaces.Usual; namespace != admit.DefaultNamespace && r.plan.Scenario.CaseNamespace == "" {
		r.note("the cases were sent to the namespace " + namespace + ", which the entries select")
	}
	pulled := snapshot.RunningImages()
	for name := range r.report.Tested.Images {
		maps.DeleteFunc(pulled, func(image, _ string) bool { return r.isDelivered(name, image) })
	}
	r.report.Tested.PulledImages = pulled
	return nil
}

// noteCalls records the cases' verdicts, and which entries the API server has called.
func (r *Run) noteCalls() {
	r.report.Cases = r.operator.Admission.Verdicts
	if loss := r.operator.First.EarlyLoss; loss != nil {
		r.note("the first install lost this by itself, so no later one was asked for it: " + loss.Error())
	}
	if r.ctx.Err() != nil || r.broken != nil {
		return
	}
	coverage, err := r.operator.First.Coverage(r.ctx)
	if err != nil {
		r.note("which entries were called is not known: " + err.Error())
	}
	r.report.Coverage = coverage
}

// onFailure gathers the evidence before anything is restored.
func (r *Run) onFailure(ctx context.Context, id, step string, result *report.Check) {
	if r.plan.Scenario.Webhooks {
		if snapshot, err := r.operator.Observe(ctx); err == nil { // the diagnostics say what could not be read
			result.Chains = webhooks.DescribeChains(snapshot)
		}
	}
	// The message may have the event already.
	result.Quotes = slices.DeleteFunc(r.diagnose(ctx, id, step), func(quote report.Quote) bool {
		return len(quote.Lines) == 1 && strings.Contains(result.Message, quote.Lines[0])
	})
	diagnostics.NamePanic(result)
}

func (r *Run) diagnose(ctx context.Context, id, step string) []report.Quote {
	r.learnSecrets()
	scope := r.scope()
	covered := diagnostics.Scope{Namespace: scope.Namespace}
	if r.operator != nil {
		covered.IsOperators = r.operator.Release.Owns
		covered.ForCases = r.operator.Admission.Namespaces.OnlyForCases()
		covered.Kept = r.operator.Logs.Kept()
	}
	quotes, err := r.output.diagnose(ctx, r.target.Cluster().Kube, covered, id, step)
	if err != nil {
		r.note("the diagnostics could not be written: " + err.Error())
	}
	return quotes
}

// learnSecrets comes before any result is shown, since a waived or passing one can quote a Secret too.
func (r *Run) learnSecrets() {
	scope := r.scope()
	covers := func(namespace string) bool {
		return scope.Namespace(namespace) || r.operator != nil && namespace == r.operator.Admission.Namespaces.Usual
	}
	// With the cluster gone, those that were learnt before must do.
	_ = diagnostics.LearnSecrets(r.ctx, r.target.Cluster().Kube, covers, &r.output.redactor)
}

// noteTriggers gives the lines that spare the next run its search.
func (r *Run) noteTriggers() {
	searches := r.operator.Certs.Searches
	for _, secret := range slices.Sorted(maps.Keys(searches)) {
		search := searches[secret]
		if search.IsRecalled {
			r.note("the kept cluster remembered the trigger for Secret " + secret + ", so no gentler one was tried; `hookproof down` forgets it")
		} else if len(search.InVain) == 0 && search.Worked.Secret == "age" {
			continue // found with no time lost
		}
		r.note("Secret " + secret + " is renewed by " + webhooks.DescribeTriggers(search.Worked) + "; to say so, add under certificates:  " + search.Line())
	}
}

// noteUnusedImages leaves as tested only the scenario's images that some container has run.
func (r *Run) noteUnusedImages() {
	tested, ran := &r.report.Tested, r.operator.ImagesRun()
	for _, name := range slices.Sorted(maps.Keys(tested.Images)) {
		if slices.ContainsFunc(ran, func(image string) bool { return r.isDelivered(name, image) }) {
			continue
		}
		if tested.UnusedImages == nil {
			tested.UnusedImages = map[string]string{}
		}
		tested.UnusedImages[name] = tested.Images[name]
		delete(tested.Images, name)
		if len(ran) > 0 {
			r.note("no container ran the image " + name + ", so it cannot be signed off")
		}
	}
}

// isDelivered reports whether a container's image is the scenario's of a name.
func (r *Run) isDelivered(name, image string) bool {
	return images.NodeName(image) == images.NodeName(r.target.Cluster().Images.Reference(images.Tagged(name)))
}
