package checks

import (
	"context"
	"fmt"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

const readyOnlyWhenServing = "Make the readiness probe fail until the webhook server listens with its real certificate; with controller-runtime, add the server's StartedChecker."

var readyImpliesServing = &check.Check{
	ID: "ready-implies-serving", Level: check.Required, Effect: check.Concludes, Needs: working,
	Holds:      "From before the install to the end of the run, a pod that turns Ready completes a trusted handshake at that moment.",
	How:        "Watches pods, and handshakes as each turns Ready. Planted faults and terminating pods are left out. Where a later hook fills the bundle, the Secret's CA stands in for it. The diagnostics have the pod's log and events from that moment.",
	Why:        "`helm --wait`, `kubectl rollout status` and the Service all take Ready at its word.",
	InTheField: "Readiness is a ping, and the webhook server starts later, so the first objects after an install or a rollout are refused.",
	Remedy:     readyOnlyWhenServing,
	Run: func(ctx context.Context, t *check.T) (string, error) {
		// An existing operator's pods turned Ready before the run.
		if facts := t.Facts(); facts.Existing() && len(facts.Sightings) == 0 {
			if _, err := t.Act(ctx, check.Restart{}); err != nil {
				return "", check.NotRun("the pods could not be restarted: " + err.Error())
			}
		}
		pods := map[string]bool{}
		for _, sighting := range t.Facts().Sightings {
			if sighting.Endpoint == (webhooks.Endpoint{}) {
				return "", fmt.Errorf("pod %s turned Ready, and could not be looked at: %w", sighting.Pod, sighting.Err)
			}
			if err := servedWhenReady(sighting); err != nil {
				t.Exhibit(sighting.Logs)
				return "", fmt.Errorf("pod %s, as it turned Ready: %w", sighting.Pod, err)
			}
			pods[sighting.Pod] = true
			t.Notef("pod %s was Ready %.1fs after its container started, serving %s", sighting.Pod, sighting.Startup.Seconds(), pki.Describe(sighting.Chain[0]))
		}
		if len(pods) == 0 {
			return "", check.NotRun("no pod was seen to turn Ready behind a webhook's Service")
		}
		return check.Count(len(pods), "pod", "pods") + " served a trusted chain on turning Ready", nil
	},
}

func servedWhenReady(sighting webhooks.Sighting) error {
	if sighting.Err != nil {
		return remedy.With(sighting.Err, readyOnlyWhenServing)
	}
	filled := sighting.Entries.Where(func(entry webhooks.Entry) bool { return len(pki.Parse(entry.Bundle())) > 0 })
	if len(filled) == 0 {
		return assert.Trusted(sighting.Chain, pki.Encode(sighting.KnownCAs...), sighting.DNSName(), sighting.At)
	}
	backend := webhooks.Backend{Endpoint: sighting.Endpoint, Entries: filled}
	return remedy.With(backend.Trusts(sighting.Chain, sighting.At), "Make the readiness probe fail until the caBundle of each entry trusts what the pod serves.")
}
