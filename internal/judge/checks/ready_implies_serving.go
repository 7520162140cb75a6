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

const (
	readyOnlyWhenServing = "Make the readiness probe fail until the webhook server listens with its real certificate; with controller-runtime, add the server's StartedChecker."
	readyOnlyWhenTrusted = "Make the readiness probe fail until the caBundle of each entry trusts what the pod serves; `hookproof explain unready-without-trust` has a check to paste."
)

var readyImpliesServing = &check.Check{
	ID: "ready-implies-serving", Level: check.Required, Effect: check.Concludes, Needs: working, NeedsWebhook: true,
	Holds:      "From the moment that a new pod's probes say yes, it answers reviews with a trusted certificate.",
	How:        "Starts a pod as at a first install, with its requests to the API server slowed and its Secret late, and asks its probes directly. At their first yes it holds those requests, and the pod has 1 s to answer a review. A caBundle counts only if the pod itself writes it. It also handshakes with every other pod of the run as that turns Ready.",
	Why:        "`helm --wait`, `kubectl rollout status` and the Service all take Ready at its word.",
	InTheField: "Readiness is a ping, and the webhook server starts later, so the first objects after an install or a rollout are refused.",
	Remedy:     readyOnlyWhenServing,
	Run: func(ctx context.Context, t *check.T) (string, error) {
		sighted, err := judgeSightings(t)
		if err != nil {
			return "", err
		}
		message := check.Count(sighted, "pod", "pods") + " served a trusted chain on turning Ready"
		forced, isFed := t.Fed(forcedPart)
		switch {
		case isFed:
		case sighted > 0 && t.IsElsewhere("unready-without-trust"):
			forced = "another shard forces a start"
		case t.Facts().ReadOnly && sighted == 0:
			return "", check.NotRun("no pod was seen to turn Ready behind a webhook's Service, and starting one needs --disrupt")
		case t.Facts().ReadOnly:
			forced = "forcing a start needs --disrupt"
		default:
			forced, err = forceStart(ctx, t)
		}
		if sighted == 0 {
			return forced, err
		}
		return message + "; " + forced, err
	},
}

// judgeSightings returns the number of pods that were seen to turn Ready.
func judgeSightings(t *check.T) (int, error) {
	pods := map[string]bool{}
	for _, sighting := range t.Facts().Sightings {
		if sighting.Endpoint == (webhooks.Endpoint{}) {
			return 0, fmt.Errorf("pod %s turned Ready, and could not be looked at: %w", sighting.Pod, sighting.Err)
		}
		if err := servedWhenReady(sighting); err != nil {
			t.Exhibit(sighting.Logs)
			return 0, fmt.Errorf("pod %s, as it turned Ready: %w", sighting.Pod, err)
		}
		pods[sighting.Pod] = true
		t.Notef("pod %s was Ready %.1fs after its container started, serving %s", sighting.Pod, sighting.Startup.Seconds(), pki.Describe(sighting.Chain[0]))
	}
	return len(pods), nil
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
	return remedy.With(backend.Trusts(sighting.Chain, sighting.At), readyOnlyWhenTrusted)
}
