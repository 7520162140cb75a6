package webhooks

import (
	"errors"
	"fmt"

	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

// ErrDemandsClientCert is no fault by itself, since an API server can be given a certificate for its webhooks.
var ErrDemandsClientCert = errors.New("it demands a client certificate, and only a real call can show whether the API server has one")

// TakesAnyClient holds unless a pod refuses a client that has no certificate, as the API server has none by default.
func TakesAnyClient(snapshot *Snapshot) error {
	for _, backend := range snapshot.Backends {
		for _, server := range backend.Servers {
			if !server.DemandsClientCert {
				continue
			}
			err := assert.Wanted("a server that lets the API server in", "one that demands a client certificate, and this API server has none that it accepts")
			return remedy.With(fmt.Errorf("%s: %w", server, err), "Turn the server's client authentication off for this test, by a value or a patch in the scenario. "+
				"To test with it on, use --kubeconfig with a cluster whose API server has a certificate for this Service in its --admission-control-config-file.")
		}
	}
	return nil
}
