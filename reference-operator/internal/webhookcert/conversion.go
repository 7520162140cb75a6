package webhookcert

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ConversionPath is where controller-runtime serves conversions.
const ConversionPath = "/convert"

var crdKind = schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}

// crd is unstructured, so that the manager's scheme need not know the type.
func crd(name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(crdKind)
	object.SetName(name)
	return object
}

// registerConversions patches, and does not apply: the CRDs are the package's, and one that is gone must not be made again.
func registerConversions(ctx context.Context, api client.Client, config Config, bundle []byte) error {
	target := map[string]any{"service": map[string]any{"namespace": config.Namespace, "name": config.Service, "path": ConversionPath}}
	if len(bundle) > 0 {
		target["caBundle"] = bundle
	}
	fields := map[string]any{"spec": map[string]any{"conversion": map[string]any{
		"strategy": "Webhook",
		"webhook":  map[string]any{"conversionReviewVersions": []string{"v1"}, "clientConfig": target},
	}}}
	if annotations := config.injection(); annotations != nil {
		fields["metadata"] = map[string]any{"annotations": annotations}
	}
	patch, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	for _, name := range config.Converted {
		if err := api.Patch(ctx, crd(name), client.RawPatch(types.MergePatchType, patch), client.FieldOwner(fieldManager)); err != nil {
			return fmt.Errorf("register the conversion of %s: %w", name, err)
		}
	}
	return nil
}

// conversionsTrust holds if each CRD's bundle trusts the pair.
func conversionsTrust(ctx context.Context, reader client.Reader, config Config, pair *tls.Certificate) error {
	for _, name := range config.Converted {
		live := crd(name)
		if err := reader.Get(ctx, client.ObjectKey{Name: name}, live); err != nil {
			return err
		}
		encoded, _, _ := unstructured.NestedString(live.Object, "spec", "conversion", "webhook", "clientConfig", "caBundle")
		bundle, _ := base64.StdEncoding.DecodeString(encoded) // the API server encoded it
		if err := verify(pair, bundle, time.Now()); err != nil {
			return fmt.Errorf("the caBundle of %s does not trust the served certificate: %w", name, err)
		}
	}
	return nil
}
