package webhooks

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

// KeyNotInVariable holds unless the server gets its private key by secretKeyRef and has no mount of the Secret.
// An init container that takes the key can only hand it on once, too.
func KeyNotInVariable(backend *Backend, server Server) error {
	if len(server.Mounts(backend.SecretName)) > 0 {
		return nil
	}
	key := cmp.Or(backend.Keys.Key, corev1.TLSPrivateKeyKey)
	for _, container := range slices.Concat(server.Containers(), server.Pod.Spec.InitContainers) {
		for _, variable := range objects.SecretVariables(container) {
			if from := variable.ValueFrom.SecretKeyRef; from.Name != backend.SecretName || from.Key != key {
				continue
			}
			err := assert.Wanted("a pair that follows Secret "+backend.SecretName,
				"its key in the variable %s of container %s, by secretKeyRef, which never refreshes", variable.Name, container.Name)
			return remedy.With(err, "Mount the Secret as a volume in place of the variables, and read the files again when they change.")
		}
	}
	return nil
}
