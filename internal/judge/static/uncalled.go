package static

import (
	"fmt"

	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
)

// uncalled finds the entries, and the single rules, for which the API server can never call the webhook.
func (j *judge) uncalled() {
	scopes := inventory.ScopesOf(j.Definitions)
	for _, entry := range j.Entries {
		holder := j.HolderOf(entry)
		err := entry.CanBeCalled(scopes)
		switch {
		case err == nil:
			for _, rule := range entry.Rules {
				if err := entry.CanBeCalledFor(rule, scopes); err != nil {
					j.risk(registered, holder, fmt.Errorf("%s has a rule that does nothing: %w", entry, err), webhooks.UncalledAdvice)
				}
			}
		case j.SomeMay(inventory.Change, entry.Holder):
			j.add(Risk, registered, holder, err)
		default:
			j.add(Fault, registered, holder, err)
		}
	}
}
