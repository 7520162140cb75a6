// Command servicecastandin keeps the contract of OpenShift's service CA, for clusters without it:
// it issues a Secret for each annotated Service, and injects its CA where that is asked for. It
// never renews the CA. Like the real one, it does not look at tls.key once that is written.
package main

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"log"
	"net/http"
	"sync"
	"time"
)

const (
	prefix     = "service.beta.openshift.io/"
	mergePatch = "application/merge-patch+json"
)

type (
	service struct{ Metadata metadata }
	secret  struct {
		Metadata metadata
		Data     map[string][]byte
	}
	configMap struct {
		Metadata metadata
		Data     map[string]string
	}
	webhook struct {
		Name         string
		ClientConfig struct{ CABundle []byte }
	}
	// holder is a webhook configuration or a CRD.
	holder struct {
		Metadata metadata
		Webhooks []webhook
		Spec     struct{ Conversion struct{ Webhook *webhook } }
	}
	object = map[string]any
)

type authority struct {
	pair    tls.Certificate
	bundle  []byte
	issuing sync.Mutex
}

func main() {
	pair, err := tls.LoadX509KeyPair("/signing-key/tls.crt", "/signing-key/tls.key")
	if err != nil {
		log.Fatal(err)
	}
	ca := &authority{pair: pair, bundle: encode("CERTIFICATE", pair.Leaf.Raw)}
	for _, collection := range []string{
		"/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
		"/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations",
		"/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
	} {
		go watch(collection, func(h holder) error { return ca.inject(collection, h) })
	}
	go watch("/api/v1/configmaps", ca.fill)
	go watch("/api/v1/secrets", func(s secret) error {
		return ca.serve(s.Metadata.Namespace, s.Metadata.Annotations[prefix+"originating-service-name"])
	})
	watch("/api/v1/services", func(s service) error { return ca.serve(s.Metadata.Namespace, s.Metadata.Name) })
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

func wantsBundle(m metadata) bool { return m.Annotations[prefix+"inject-cabundle"] == "true" }

func (ca *authority) inject(collection string, h holder) error {
	if !wantsBundle(h.Metadata) {
		return nil
	}
	path, trust := collection+"/"+h.Metadata.Name, object{"caBundle": ca.bundle}
	if conversion := h.Spec.Conversion.Webhook; conversion != nil && !bytes.Equal(conversion.ClientConfig.CABundle, ca.bundle) {
		return write(http.MethodPatch, path, mergePatch, object{"spec": object{"conversion": object{"webhook": object{"clientConfig": trust}}}})
	}
	var stale []object
	for _, entry := range h.Webhooks {
		if !bytes.Equal(entry.ClientConfig.CABundle, ca.bundle) {
			stale = append(stale, object{"name": entry.Name, "clientConfig": trust})
		}
	}
	if len(stale) == 0 {
		return nil
	}
	return write(http.MethodPatch, path, "application/strategic-merge-patch+json", object{"webhooks": stale})
}

func (ca *authority) fill(c configMap) error {
	if !wantsBundle(c.Metadata) || c.Data["service-ca.crt"] == string(ca.bundle) {
		return nil
	}
	return write(http.MethodPatch, "/api/v1/namespaces/"+c.Metadata.Namespace+"/configmaps/"+c.Metadata.Name, mergePatch,
		object{"data": object{"service-ca.crt": string(ca.bundle)}})
}

// serve gives a Service the Secret that it asks for.
func (ca *authority) serve(namespace, name string) error {
	if name == "" {
		return nil
	}
	ca.issuing.Lock()
	defer ca.issuing.Unlock()
	var owner service
	base := "/api/v1/namespaces/" + namespace
	if err := get(base+"/services/"+name, &owner); err != nil {
		return err
	}
	secretName := owner.Metadata.Annotations[prefix+"serving-cert-secret-name"]
	if secretName == "" || owner.Metadata.DeletionTimestamp != "" {
		return nil
	}
	var stored secret
	method, path, contentType := http.MethodPatch, base+"/secrets/"+secretName, mergePatch
	if err := get(path, &stored); errors.Is(err, errNotFound) {
		method, path, contentType = http.MethodPost, base+"/secrets", "application/json"
	} else if err != nil {
		return err
	}
	data, change := object{}, object{}
	for key := range stored.Data {
		if key != "tls.crt" && key != "tls.key" {
			data[key] = nil
		}
	}
	if needsIssuing(stored, owner) {
		expiry := time.Now().AddDate(2, 0, 0)
		var err error
		if data["tls.crt"], data["tls.key"], err = ca.issue(name+"."+namespace+".svc", expiry); err != nil {
			return err
		}
		change["type"], change["metadata"] = "kubernetes.io/tls", object{
			"name": secretName,
			"annotations": object{
				prefix + "originating-service-name": name,
				prefix + "originating-service-uid":  owner.Metadata.UID,
				prefix + "expiry":                   expiry.Format(time.RFC3339),
			},
			"ownerReferences": []object{{"apiVersion": "v1", "kind": "Service", "name": name, "uid": owner.Metadata.UID}},
		}
	}
	if change["data"] = data; len(data) == 0 {
		return nil
	}
	return write(method, path, contentType, change)
}

func needsIssuing(stored secret, owner service) bool {
	expiry, err := time.Parse(time.RFC3339, stored.Metadata.Annotations[prefix+"expiry"])
	block, _ := pem.Decode(stored.Data["tls.crt"])
	if err != nil || block == nil || time.Until(expiry) < time.Hour || stored.Metadata.Annotations[prefix+"originating-service-uid"] != owner.Metadata.UID {
		return true
	}
	_, err = x509.ParseCertificate(block.Bytes)
	return err != nil
}

func (ca *authority) issue(dnsName string, expiry time.Time) (certPEM, keyPEM []byte, err error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, nil, err
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject: pkix.Name{CommonName: dnsName}, DNSNames: []string{dnsName, dnsName + ".cluster.local"},
		NotBefore: time.Now().Add(-time.Second), NotAfter: expiry,
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, ca.pair.Leaf, key.Public(), ca.pair.PrivateKey)
	return append(encode("CERTIFICATE", der), ca.bundle...), encode("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key)), err
}
