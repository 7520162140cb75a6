package kserve

import (
	"context"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/hookproof/hookproof/reference-operator/api/v1alpha1"
)

func TestMode(t *testing.T) {
	controller := func(namespace string) client.Object {
		return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "c", Labels: map[string]string{"control-plane": "kserve-controller-manager"}}}
	}
	config := func(key, value string) client.Object {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "kserve", Name: "inferenceservice-config"}, Data: map[string]string{key: value}}
	}
	deployed := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "serving.kserve.io/v1beta1", "kind": "InferenceService",
		"metadata": map[string]any{"namespace": "team", "name": "llm"}, "status": map[string]any{"deploymentMode": "ModelMesh"},
	}}
	kserve, knative := controller("kserve"), config("deploy", `{"defaultDeploymentMode": "Knative"}`)
	for name, test := range map[string]struct {
		objects               []client.Object
		namespace, annotation string
		noCRD                 bool
		want                  string
	}{
		"no KServe":              {want: "found 0"},
		"two of them":            {objects: []client.Object{kserve, controller("other")}, want: "found 2"},
		"no ConfigMap":           {objects: []client.Object{kserve}, want: "Standard"},
		"no CRD":                 {objects: []client.Object{kserve}, noCRD: true, want: "read the InferenceService"},
		"the default":            {objects: []client.Object{kserve, knative}, want: "Knative"},
		"a namespace is given":   {objects: []client.Object{knative}, namespace: "kserve", want: "Knative"},
		"a bad default":          {objects: []client.Object{kserve, config("deploy", `{}`)}, annotation: "Standard", want: "key deploy"},
		"the annotation":         {objects: []client.Object{kserve, knative}, annotation: "RawDeployment", want: "RawDeployment"},
		"a bad annotation":       {objects: []client.Object{kserve}, annotation: "knative", want: "annotation serving"},
		"what is deployed first": {objects: []client.Object{kserve, knative, deployed}, annotation: "bad", want: "ModelMesh"},
		"a disallowed annotation": {
			objects:    []client.Object{kserve, config("inferenceService", `{"serviceAnnotationDisallowedList": ["`+modeAnnotation+`"]}`)},
			annotation: "Knative", want: "Standard",
		},
	} {
		reader := fake.NewClientBuilder().WithObjects(test.objects...).WithInterceptorFuncs(interceptor.Funcs{
			Get: func(ctx context.Context, api client.WithWatch, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
				if test.noCRD && key.Name == "llm" {
					return &meta.NoKindMatchError{}
				}
				return api.Get(ctx, key, object)
			},
		}).Build()
		service := &v1alpha1.NIMService{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "llm"}}
		service.Spec.Annotations = map[string]string{modeAnnotation: test.annotation}
		got, err := Resolver{Reader: reader, Namespace: test.namespace}.Mode(t.Context(), service)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, test.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
