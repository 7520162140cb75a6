package webhooks

import (
	"encoding/json"
	"strings"

	"github.com/hookproof/hookproof/pkg/scenario"
)

// Search is how a trigger was found, where the scenario names none.
type Search struct {
	Worked scenario.Trigger
	// InVain were tried before it, and undone.
	InVain []scenario.Trigger
	// IsRecalled is set if a kept cluster remembered it, so that no gentler one was tried.
	IsRecalled bool
}

// DescribeTriggers puts them into words, which follow "by".
func DescribeTriggers(triggers ...scenario.Trigger) string {
	var all []string
	for _, trigger := range triggers {
		words := map[string]string{"age": "ageing the certificate", "empty": "emptying the Secret", "delete": "deleting the Secret"}[trigger.Secret]
		if trigger.Patch != nil {
			words = "moving the expiry annotation"
		}
		switch {
		case trigger.Restart && words == "":
			words = "a restart"
		case trigger.Restart:
			words += " and a restart"
		}
		all = append(all, words)
	}
	return strings.Join(all, ", by ")
}

// Line is what a scenario would say, under certificates, to name the trigger that worked.
func (s Search) Line() string {
	var parts []string
	if s.Worked.Secret != "" {
		parts = append(parts, "secret: "+s.Worked.Secret)
	}
	if s.Worked.Patch != nil {
		patch, _ := json.Marshal(s.Worked.Patch) // it holds only text
		parts = append(parts, "patch: "+string(patch))
	}
	if s.Worked.Restart {
		parts = append(parts, "restart: true")
	}
	return "renew: {" + strings.Join(parts, ", ") + "}"
}

// Caveat says what a renewal by that trigger does not show, or nothing.
func (s Search) Caveat() string {
	switch {
	case s.Worked.Secret == "empty", s.Worked.Secret == "delete":
		return "so it was not seen to renew a certificate that nears its end; expiry-renewed, in `full`, judges that"
	case s.Worked.Restart:
		return "so it was seen to renew only at start-up: a pod that runs for long may outlive its certificate, and reloading is untested"
	}
	return ""
}
