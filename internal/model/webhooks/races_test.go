package webhooks

import (
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
)

func TestWhetherASecretCanBeLate(t *testing.T) {
	const empty = "{apiVersion: v1, kind: Secret, metadata: {name: pair}, data: {tls.crt: ''}}"
	mount := func(isOptional bool) []corev1.Volume {
		return []corev1.Volume{{VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "pair", Optional: &isOptional}}}}
	}
	for name, test := range map[string]struct {
		owner, shipped string
		volumes        []corev1.Volume
		canBeLate      bool
		data           map[string][]byte
	}{
		"the kubelet waits for it":   {owner: OwnerCertManager, volumes: mount(false)},
		"its mount is optional":      {owner: OwnerCertManager, volumes: mount(true), canBeLate: true},
		"it is read through the API": {owner: OwnerOperator, canBeLate: true},
		"a hook has made it before":  {owner: OwnerInstaller, volumes: mount(true)},
		"OLM has made it before":     {owner: OwnerOLM, volumes: mount(true)},
		"it is shipped with no pair": {owner: OwnerOperator, shipped: empty, volumes: mount(false), canBeLate: true, data: map[string][]byte{"tls.crt": {}, "ca.key": nil}},
	} {
		shipped, err := objects.Parse([]byte(test.shipped))
		if err != nil {
			t.Fatal(err)
		}
		backend := &Backend{
			Owner: Owner{Name: test.owner}, SecretName: "pair", Servers: []Server{{Pod: &corev1.Pod{Spec: corev1.PodSpec{Volumes: test.volumes}}}},
			Secret: &corev1.Secret{Data: map[string][]byte{"tls.crt": []byte("a"), "ca.key": []byte("b")}},
		}
		if data, canBeLate := backend.SecretCanBeLate(shipped); canBeLate != test.canBeLate || !reflect.DeepEqual(data, test.data) {
			t.Errorf("%s: got %t, with %q", name, canBeLate, data)
		}
	}
}
