package checks

import (
	"context"
	"fmt"

	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/assert"
)

var readyImpliesServing = &Check{
	ID: "ready-implies-serving", Level: Required, Effect: Concludes, Needs: working,
	Holds:      "From before the install to the end of the run, a pod that turns Ready completes a trusted handshake at that moment.",
	How:        "Watches pods, and handshakes as each turns Ready. Planted faults and terminating pods are left out. Where a later hook fills the bundle, the Secret's CA stands in for it.",
	Why:        "`helm --wait`, `kubectl rollout status` and the Service all take Ready at its word.",
	InTheField: "Readiness is a ping, and the webhook server starts later, so the first objects after an install or a rollout are refused.",
	Remedy:     "Make the readiness probe fail until the webhook server listens with its real certificate; with controller-runtime, add the server's StartedChecker.",
	Run: func(ctx context.Context, t *Trial) (string, error) {
		// An existing operator's pods turned Ready before the run.
		if t.Existing() && len(t.Readiness.Sightings()) == 0 {
			start, err := t.Recover(ctx, t.Timeouts().Converge, false)
			if err != nil {
				return "", notRun("no healthy install to restart: " + err.Error())
			}
			t.Readiness.Pause(false)
			if _, err := restart(ctx, t, start, false); err != nil {
				return "", notRun("the pods could not be restarted: " + err.Error())
			}
		}
		pods := map[string]bool{}
		for _, sighting := range t.Readiness.Sightings() {
			if sighting.Endpoint == (probe.Endpoint{}) {
				return "", fmt.Errorf("pod %s turned Ready, and could not be looked at: %w", sighting.Pod, sighting.Err)
			}
			authorities, isWebhook := t.Observer.Authorities(sighting.Endpoint)
			if !isWebhook {
				continue
			}
			if err := servedWhenReady(sighting, pki.Encode(authorities...)); err != nil {
				return "", fmt.Errorf("pod %s, as it turned Ready: %w", sighting.Pod, err)
			}
			pods[sighting.Pod] = true
			t.Notef("pod %s was Ready %.1fs after its container started, serving %s", sighting.Pod, sighting.Startup.Seconds(), pki.Describe(sighting.Chain[0]))
		}
		if len(pods) == 0 {
			return "", notRun("no pod was seen to turn Ready behind a webhook's Service")
		}
		return count(len(pods), "pod", "pods") + " served a trusted chain on turning Ready", nil
	},
}

func servedWhenReady(sighting probe.Sighting, laterBundle []byte) error {
	if err := probe.Answers(sighting.Err); err != nil {
		return err
	}
	for _, entry := range sighting.Entries {
		if len(pki.Parse(entry.Bundle())) == 0 {
			continue
		}
		if err := assert.Trusted(sighting.Chain, entry.Bundle(), sighting.DNSName(), sighting.At); err != nil {
			return fmt.Errorf("%s: %w", entry, err)
		}
		// No later snapshot need have seen the CA of a pod that was soon replaced.
		laterBundle = entry.Bundle()
	}
	return assert.Trusted(sighting.Chain, laterBundle, sighting.DNSName(), sighting.At)
}
