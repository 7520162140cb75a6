package owners

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Seeker is an owner that has to be tried out, to learn how it is asked for a renewal.
type Seeker interface {
	// Triggers lists those to try, the gentlest first. It is empty once one is sure to work.
	Triggers(*webhooks.Backend) []scenario.Trigger
	// With returns the owner as it would be had the scenario named a trigger.
	With(scenario.Trigger) Owner
	// Keep makes a trigger the backend's, for the rest of the run.
	Keep(*webhooks.Backend, scenario.Trigger)
}

func (o operator) Triggers(backend *webhooks.Backend) []scenario.Trigger {
	known, isKnown := o.triggerOf(backend)
	if o.named != nil || backend.Secret == nil {
		return nil
	}
	if isKnown && (known.Restart || known.Secret != "age" && known.Patch == nil) {
		return nil
	}
	// It may have worked only since a slow timer happened to fire, which a restart makes up for.
	if isKnown {
		return append([]scenario.Trigger{known}, withRestart(known)...)
	}
	var byTime []scenario.Trigger
	if storedSigner(backend) != nil {
		byTime = append(byTime, scenario.Trigger{Secret: "age"})
	}
	if patch := expiryPatch(backend); patch != nil {
		byTime = append(byTime, scenario.Trigger{Patch: patch})
	}
	// Time's own ways come first even with a restart, since they leave a pair to serve meanwhile.
	// So does a restart alone. Without their Secret, the new pods of an operator whose leader makes it never start.
	byLoss := []scenario.Trigger{{Secret: "empty"}, {Secret: "delete"}}
	return slices.Concat(byTime, withRestart(byTime...), byLoss, withRestart(scenario.Trigger{}), withRestart(byLoss...))
}

func withRestart(triggers ...scenario.Trigger) (restarting []scenario.Trigger) {
	for _, trigger := range triggers {
		trigger.Restart = true
		restarting = append(restarting, trigger)
	}
	return restarting
}

func (o operator) With(trigger scenario.Trigger) Owner {
	o.named = &trigger
	return o
}

func (o operator) Keep(backend *webhooks.Backend, trigger scenario.Trigger) {
	o.found[backend.SecretName] = trigger
}

func (o operator) triggerOf(backend *webhooks.Backend) (trigger scenario.Trigger, isKnown bool) {
	if o.named != nil {
		return *o.named, true
	}
	trigger, isKnown = o.found[backend.SecretName]
	return trigger, isKnown
}

var aboutExpiry = regexp.MustCompile(`(?i)expir|renew|rotat|not.?after|valid.?(until|to)`)

// expiryPatch moves the Secret's annotations that record when it runs out into the past, each in its own form. It is nil if there is none.
func expiryPatch(backend *webhooks.Backend) map[string]any {
	longAgo := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
	moved := map[string]any{}
	for name, text := range backend.Secret.Annotations {
		date, layout, isDate := parseDate(text)
		chain := backend.StoredChain()
		isLeafsEnd := len(chain) > 0 && date.Sub(chain[0].NotAfter).Abs() < 24*time.Hour
		switch {
		case !isDate, date.Before(time.Now()), !isLeafsEnd && !aboutExpiry.MatchString(name):
		case layout == unixSeconds:
			moved[name] = strconv.FormatInt(longAgo.Unix(), 10)
		default:
			moved[name] = longAgo.Format(layout)
		}
	}
	if len(moved) == 0 {
		return nil
	}
	return kube.Nested(moved, "metadata", "annotations")
}

// expiryDates returns the annotations with which a patch moves a date of the Secret's into the past.
func expiryDates(secret *corev1.Secret, patch map[string]any) map[string]string {
	annotations := objects.MapAt(patch, "metadata", "annotations")
	dates := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(annotations)) {
		text := fmt.Sprint(annotations[name])
		if date, isDate := annotations[name].(time.Time); isDate { // as YAML reads one without quotes
			text = date.Format(time.RFC3339)
		}
		recorded, _, recordsDate := parseDate(secret.Annotations[name])
		moved, _, setsDate := parseDate(text)
		if recordsDate && setsDate && recorded.After(time.Now()) && moved.Before(time.Now()) {
			dates[name] = text
		}
	}
	return dates
}

const unixSeconds = "seconds since 1970"

// parseDate reads the forms in which operators record an expiry.
func parseDate(text string) (date time.Time, layout string, isDate bool) {
	if seconds, err := strconv.ParseInt(text, 10, 64); err == nil {
		return time.Unix(seconds, 0), unixSeconds, true
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly, time.RFC1123, "2006-01-02 15:04:05 -0700 MST"} {
		if date, err := time.Parse(layout, text); err == nil {
			return date, layout, true
		}
	}
	return time.Time{}, "", false
}
