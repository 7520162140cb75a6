// Package kserve finds out in which mode KServe would deploy a NIMService.
package kserve

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hookproof/hookproof/reference-operator/api/v1alpha1"
)

const modeAnnotation = "serving.kserve.io/deploymentMode"

var modes = []string{"Standard", "Knative", "ModelMesh", "RawDeployment", "Serverless"}

// Resolver reads KServe's settings from the cluster.
type Resolver struct {
	Reader client.Reader
	// Namespace is KServe's. If empty, it is found by the label on KServe's Deployment.
	Namespace string
}

type settings struct {
	defaultMode       string
	annotationAllowed bool
}

// Mode is the first of: the mode already deployed, the service's annotation, KServe's default.
func (r Resolver) Mode(ctx context.Context, service *v1alpha1.NIMService) (string, error) {
	config, err := r.settings(ctx)
	if err != nil {
		return "", err
	}
	deployed := &unstructured.Unstructured{}
	deployed.SetAPIVersion("serving.kserve.io/v1beta1")
	deployed.SetKind("InferenceService")
	if err := r.Reader.Get(ctx, client.ObjectKey{Namespace: service.Namespace, Name: service.Name}, deployed); client.IgnoreNotFound(err) != nil {
		return "", fmt.Errorf("read the InferenceService: %w", err)
	}
	if mode, _, _ := unstructured.NestedString(deployed.Object, "status", "deploymentMode"); mode != "" {
		return mode, nil
	}
	if mode := service.Spec.Annotations[modeAnnotation]; mode != "" && config.annotationAllowed {
		if !slices.Contains(modes, mode) {
			return "", fmt.Errorf("annotation %s is %q, not one of %q", modeAnnotation, mode, modes)
		}
		return mode, nil
	}
	return config.defaultMode, nil
}

func (r Resolver) settings(ctx context.Context) (settings, error) {
	namespace, err := r.namespace(ctx)
	if err != nil {
		return settings{}, err
	}
	var config corev1.ConfigMap
	if err := r.Reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "inferenceservice-config"}, &config); client.IgnoreNotFound(err) != nil {
		return settings{}, fmt.Errorf("read KServe's ConfigMap: %w", err)
	}
	found := settings{defaultMode: "Standard", annotationAllowed: true}
	if text, present := config.Data["deploy"]; present {
		var deploy struct{ DefaultDeploymentMode string }
		if json.Unmarshal([]byte(text), &deploy) != nil || !slices.Contains(modes, deploy.DefaultDeploymentMode) {
			return settings{}, fmt.Errorf("key deploy of KServe's ConfigMap must be JSON with a defaultDeploymentMode among %q", modes)
		}
		found.defaultMode = deploy.DefaultDeploymentMode
	}
	if text, present := config.Data["inferenceService"]; present {
		var service struct{ ServiceAnnotationDisallowedList []string }
		if err := json.Unmarshal([]byte(text), &service); err != nil {
			return settings{}, fmt.Errorf("key inferenceService of KServe's ConfigMap: %w", err)
		}
		found.annotationAllowed = !slices.Contains(service.ServiceAnnotationDisallowedList, modeAnnotation)
	}
	return found, nil
}

func (r Resolver) namespace(ctx context.Context) (string, error) {
	if r.Namespace != "" {
		return r.Namespace, nil
	}
	var deployments appsv1.DeploymentList
	if err := r.Reader.List(ctx, &deployments, client.MatchingLabels{"control-plane": "kserve-controller-manager"}); err != nil {
		return "", fmt.Errorf("look for KServe: %w", err)
	}
	if len(deployments.Items) != 1 {
		return "", fmt.Errorf("found %d KServe controllers, not one; install KServe, or set KSERVE_NAMESPACE on the operator", len(deployments.Items))
	}
	return deployments.Items[0].Namespace, nil
}
