package static

import (
	"bytes"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

// renders judges a certificate that is in the package. It either differs each time, or is the same for everybody.
func (j *judge) renders() {
	var secrets []objects.Ref
	for _, backend := range j.Backends {
		if found := j.pairs[backend]; found.owner == webhooks.OwnerInstaller {
			secrets = append(secrets, objects.SecretRef(backend.Namespace, found.secret))
		}
	}
	bundled := j.Entries.Where(func(entry webhooks.Entry) bool { return len(pki.Parse(entry.Bundle())) > 0 })
	if len(secrets)+len(bundled) == 0 {
		return
	}
	if j.Applier == HelmOutput {
		j.unseen("renders-stably", nil, "one render does not show whether its certificates are fixed or new each time; name the chart itself")
		return
	}
	again := j.Objects
	if j.RenderAgain != nil {
		var err error
		if again, err = j.RenderAgain(); err != nil {
			j.unseen("renders-stably", nil, "the second render failed: %w", err)
			return
		}
	}
	unstable := webhooks.RendersTheSame(j.Objects, again, secrets)
	if len(secrets) > 0 {
		j.add(Fault, "renders-stably/same", j.Find("Secret", secrets[0].Namespace, secrets[0].Name), unstable)
	} else {
		j.add(Fault, "renders-stably/same", j.HolderOf(bundled[0]), unstable)
	}
	for _, backend := range j.Backends {
		found := j.pairs[backend]
		key := found.data[found.keys.Key]
		if len(key) == 0 || !bytes.Equal(key, webhooks.RenderedSecret(again, found.secret)[found.keys.Key]) {
			continue
		}
		certainty := Fault
		if j.isPlaceholder(backend, found) {
			certainty = Risk
		}
		err := assert.Wanted("a key of its own for each install", "a fixed private key in %s", found.keys.Key)
		j.add(certainty, "reinstall-works", j.Find("Secret", backend.Namespace, found.secret), remedy.With(err, "Generate keys at install time, and ship none in the package."))
	}
}
