package scaffold

import (
	"context"

	"github.com/hookproof/hookproof/internal/command/vary"
	"github.com/hookproof/hookproof/internal/operator/install/helm"
)

// otherMode is a further scenario that a chart's values allow.
type otherMode struct {
	// Owner is empty for the mode with webhooks off.
	Owner string
	// Flag has its values, for `hookproof init`.
	Flag string
}

// otherModes lists, with the fewest values each, the other makers of the certificate, and then the chart with no webhook.
func (r rendering) otherModes(ctx context.Context, present owner) (modes []otherMode) {
	if r.spec.Helm == nil || !r.shipped.hasWebhook() {
		return nil
	}
	var off []otherMode
	isListed := map[string]bool{present.Name: true, r.shipped.owner().Name: true}
	for _, trial := range vary.Modes(ctx, helm.ForManyRenders(r.path)) {
		shipped := manifests(trial.Objects)
		hasWebhook := shipped.shipsWebhook() || !r.shipped.shipsWebhook() && shipped.hasWebhook()
		switch name := shipped.owner().Name; {
		case !hasWebhook && off == nil:
			off = []otherMode{{Flag: vary.Flag(trial.Set)}}
		case hasWebhook && !isListed[name]:
			isListed[name] = true
			modes = append(modes, otherMode{Owner: name, Flag: vary.Flag(trial.Set)})
		}
	}
	return append(modes, off...)
}
