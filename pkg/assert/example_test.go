package assert_test

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http/httptest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/pkg/assert"
)

func ExampleServiceIgnores() {
	service := &corev1.Service{Spec: corev1.ServiceSpec{Selector: map[string]string{"control-plane": "controller-manager"}}}
	err := assert.ServiceIgnores(service, map[string]string{"control-plane": "controller-manager", "app": "a-neighbour"})
	var mismatch *assert.Mismatch
	if errors.As(err, &mismatch) {
		fmt.Println(mismatch.Wanted)
	}
	// Output: a selector that only this operator's pods match
}

func ExampleTrusted() {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	chain := []*x509.Certificate{server.Certificate()}
	caBundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})

	fmt.Println(assert.Trusted(chain, caBundle, "example.com", time.Now()))
	fmt.Println(assert.Trusted(chain, nil, "example.com", time.Now()) != nil)
	// Output:
	// <nil>
	// true
}
