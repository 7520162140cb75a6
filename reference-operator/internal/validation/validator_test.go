package validation

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/reference-operator/api/v1alpha1"
)

// judge returns each error as "type path". The fixtures hold the cases that a cluster can show;
// these are for error types, and for what needs KServe, another server version or an odd update.
func judge(t *testing.T, validator Validator, kind, spec, oldSpec string) (errs []string) {
	t.Helper()
	var documents [2][]byte
	for i, text := range []string{spec, oldSpec} {
		if text != "" {
			var err error
			if documents[i], err = yaml.YAMLToJSON([]byte("spec: {" + text + "}")); err != nil {
				t.Fatal(err)
			}
		}
	}
	result, err := validator.Judge(t.Context(), kind, documents[0], documents[1])
	if err != nil {
		t.Fatal(err)
	}
	for _, found := range result.Errors {
		errs = append(errs, strings.TrimPrefix(string(found.Type), "FieldValue")+" "+strings.Replace(found.Field, strings.ToLower(kind)+".spec", "~", 1))
	}
	return errs
}

const (
	image   = "image: {repository: r, tag: t}, "
	minimal = image + "storage: {emptyDir: {}}, "
	claims  = "draResources: [{resourceClaimName: a}]"
)

func TestKServe(t *testing.T) {
	const everything = minimal + `inferencePlatform: kserve, multiNode: {}, scale: {enabled: true, hpa: {}}, metrics: {enabled: true, serviceMonitor: {interval: 1s}},
		expose: {ingress: {enabled: true}, router: {hostDomainName: a, ingress: {}, gateway: {}}}`
	knative := []string{
		"Forbidden ~.scale.enabled", "Forbidden ~.expose.ingress.enabled", "Forbidden ~.router.ingress",
		"Forbidden ~.router.gateway", "Forbidden ~.metrics.enabled", "Forbidden ~.multiNode",
	}
	for mode, want := range map[string][]string{
		"Knative": knative, "Serverless": knative, "Standard": knative[5:], "RawDeployment": knative[5:],
		"": {"InternalError ~", "Forbidden ~.multiNode"},
	} {
		validator := Validator{KServeMode: func(context.Context, *v1alpha1.NIMService) (string, error) {
			if mode == "" {
				return "", errors.New("no KServe")
			}
			return mode, nil
		}}
		if got := judge(t, validator, "NIMService", strings.ReplaceAll(everything, "\n\t\t", " "), ""); !slices.Equal(got, want) {
			t.Errorf("mode %q: got %q", mode, got)
		}
	}
}

func TestDRANeedsANewEnoughServer(t *testing.T) {
	for version, supported := range map[string]bool{"v1.33.9": false, "v1.34.0-eks": false, "v1.34.0": true, "v1.34.1-eks": true, "v1.35.0+k3s1": true, "v1.35": false} {
		if got := judge(t, Validator{ServerVersion: version}, "NIMService", minimal+claims, ""); (len(got) == 0) != supported {
			t.Errorf("%s: got %q", version, got)
		}
	}
}

func TestPathsAndTypes(t *testing.T) {
	const device, cache = "~.draResources[0].claimCreationSpec.devices[0]", "source: {}, storage: {pvc: {name: a}}, "
	for _, test := range []struct {
		kind, spec, old string
		want            []string
	}{
		{"NIMService", image + "storage: {pvc: {annotations: {}}}", "", []string{"Required ~.storage"}},
		{"NIMService", image + "storage: {pvc: {create: false}, hostPath: /a}", "", []string{"Invalid ~.storage", "Required ~.storage.pvc.name"}},
		{"NIMService", minimal + "replicas: 2, draResources: [{resourceClaimName: a}, {resourceClaimName: a}]", "", []string{
			"Forbidden ~.draResources[0].resourceClaimName", "Forbidden ~.draResources[1].resourceClaimName", "Duplicate ~.draResources[1].resourceClaimName",
		}},
		{"NIMService", minimal + "draResources: [{claimCreationSpec: {devices: [{count: 1, deviceClassName: c, driverName: d, " +
			"attributeSelectors: [{key: k, value: {intValue: 1, boolValue: true}}, {key: v, value: {versionValue: '1.2'}}, {key: m}], capacitySelectors: [{key: d/k}]}]}}]", "", []string{
			"Invalid " + device + ".attributeSelectors[0].value", "Invalid " + device + ".attributeSelectors[1].value",
			"Required " + device + ".attributeSelectors[2].value", "Duplicate " + device + ".capacitySelectors[0]",
		}},
		{"NIMService", minimal, minimal + claims, []string{"Forbidden spec.draResources"}},
		{"NIMService", minimal + claims, minimal, nil},
		{"NIMService", minimal + "multiNode: {}", minimal, []string{"Forbidden spec.multiNode"}},
		{"NIMCache", "storage: {pvc: {annotations: {}}}", "", []string{"Required ~.storage.pvc.name"}},
		{"NIMCache", cache + "resources: {memory: 1Gi}, env: []", cache + "resources: {memory: 1024Mi}", nil},
		{"NIMCache", cache + "proxy: {noProxy: 'host:8080, ::1,a_b, [::1]/128,999.1.1.1:1', httpsProxy: socks5://a}", "", []string{
			"Invalid ~.proxy.noProxy[0]", "Invalid ~.proxy.noProxy[1]", "Invalid ~.proxy.noProxy[2]", "Invalid ~.proxy.httpsProxy",
		}},
		{"NIMCache", "storage: {pvc: {name: a}}, source: {ngc: {authSecret: a, modelPuller: a, model: {profiles: [a], qosProfile: fast}}}", "", []string{
			"Forbidden ~.source.ngc.model.qosProfile", "NotSupported ~.source.ngc.model.qosProfile",
		}},
	} {
		if got := judge(t, Validator{ServerVersion: "v1.34.0"}, test.kind, test.spec, test.old); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q", test.spec, got)
		}
	}
}
