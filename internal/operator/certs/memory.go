package certs

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Memory is a folder in which a kept cluster remembers, for each Secret, the trigger that worked. An empty one remembers nothing.
type Memory string

func (m Memory) file(secret string) string { return filepath.Join(string(m), "trigger-"+secret) }

// recall puts the trigger that worked last time first, and reports whether that skips any.
func (m Memory) recall(secret string, triggers []scenario.Trigger) (ordered []scenario.Trigger, skipsSome bool) {
	if m == "" {
		return triggers, false
	}
	last, _ := os.ReadFile(m.file(secret)) // the first run has none
	index := slices.IndexFunc(triggers, func(trigger scenario.Trigger) bool { return webhooks.DescribeTriggers(trigger) == string(last) })
	if index <= 0 {
		return triggers, false
	}
	return slices.Concat(triggers[index:index+1], triggers[:index], triggers[index+1:]), true
}

func (m Memory) remember(secret string, trigger scenario.Trigger) {
	if m != "" {
		_ = os.WriteFile(m.file(secret), []byte(webhooks.DescribeTriggers(trigger)), 0o600) // or the next run searches again
	}
}
