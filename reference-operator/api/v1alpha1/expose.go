package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Expose says how clients reach a NIMService.
type Expose struct {
	Service Service `json:"service,omitempty"`
	// Ingress is the older way; Router replaces it.
	Ingress Ingress `json:"ingress,omitempty"`
	Router  Router  `json:"router,omitempty"`
}

// Service is the Kubernetes Service in front of the pods.
type Service struct {
	Type corev1.ServiceType `json:"type,omitempty"`
	Name string             `json:"name,omitempty"`
	// +kubebuilder:default=8000
	Port        *Port             `json:"port,omitempty"`
	GRPCPort    *Port             `json:"grpcPort,omitempty"`
	MetricsPort *Port             `json:"metricsPort,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
}

// Ingress is an Ingress spelt out in full.
type Ingress struct {
	Enabled     *bool                    `json:"enabled,omitempty"`
	Annotations map[string]string        `json:"annotations,omitempty"`
	Spec        networkingv1.IngressSpec `json:"spec,omitempty"`
}

// Router routes a host name to the service.
// +kubebuilder:validation:XValidation:rule="!(has(self.ingress) && has(self.gateway))",message="use ingress or gateway, not both"
type Router struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^(([a-z0-9][a-z0-9\-]*[a-z0-9])|[a-z0-9]+\.)*([a-z]+|xn\-\-[a-z0-9]+)\.?$`
	HostDomainName string            `json:"hostDomainName,omitempty"`
	Annotations    map[string]string `json:"annotations,omitempty"`
	Ingress        *RouterIngress    `json:"ingress,omitempty"`
	Gateway        *Gateway          `json:"gateway,omitempty"`
	EPPConfig      *EndpointPicker   `json:"eppConfig,omitempty"`
}

// RouterIngress routes through an ingress controller.
type RouterIngress struct {
	// +kubebuilder:validation:MinLength=1
	IngressClass  string `json:"ingressClass"`
	TLSSecretName string `json:"tlsSecretName,omitempty"`
}

// Gateway routes through a Gateway of the Gateway API.
type Gateway struct {
	// +kubebuilder:validation:MinLength=1
	Namespace string `json:"namespace"`
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// +kubebuilder:default=true
	HTTPRoutesEnabled bool `json:"httpRoutesEnabled,omitempty"`
	// +kubebuilder:default=false
	GRPCRoutesEnabled bool        `json:"grpcRoutesEnabled,omitempty"`
	BackendRef        *BackendRef `json:"backendRef,omitempty"`
}

// BackendRef is where a route sends requests.
// +kubebuilder:validation:XValidation:rule="size(self.group) != 0 || self.kind != 'Service' || has(self.port)",message="a reference to a Service needs a port"
type BackendRef struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// +kubebuilder:default=""
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^$|^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Group *string `json:"group,omitempty"`
	// +kubebuilder:default=Service
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$`
	Kind *string `json:"kind,omitempty"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace *string `json:"namespace,omitempty"`
	Port      *Port   `json:"port,omitempty"`
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Weight *int32 `json:"weight,omitempty"`
}

// EndpointPicker chooses the pod for each request.
// +kubebuilder:validation:XValidation:rule="!(has(self.configMapRef) && has(self.config))",message="use configMapRef or config, not both"
type EndpointPicker struct {
	ContainerSpec  Container                    `json:"containerSpec"`
	ReadinessProbe *corev1.Probe                `json:"readinessProbe,omitempty"`
	LivenessProbe  *corev1.Probe                `json:"livenessProbe,omitempty"`
	StartupProbe   *corev1.Probe                `json:"startupProbe,omitempty"`
	Ports          []corev1.ContainerPort       `json:"ports,omitempty"`
	ConfigMapRef   *corev1.ConfigMapKeySelector `json:"configMapRef,omitempty"`
	// +kubebuilder:pruning:PreserveUnknownFields
	Config *PickerConfig `json:"config,omitempty"`
}

// PickerConfig is the endpoint picker's own configuration file.
type PickerConfig struct {
	APIVersion         string              `json:"apiVersion,omitempty"`
	Kind               string              `json:"kind,omitempty"`
	FeatureGates       []string            `json:"featureGates,omitempty"`
	Plugins            []PickerPlugin      `json:"plugins"`
	SchedulingProfiles []SchedulingProfile `json:"schedulingProfiles"`
	SaturationDetector *SaturationDetector `json:"saturationDetector,omitempty"`
	Data               *PickerData         `json:"data,omitempty"`
}

// PickerPlugin is one plugin of the picker.
type PickerPlugin struct {
	Type string `json:"type"`
	Name string `json:"name,omitempty"`
	// +kubebuilder:validation:Format=byte
	Parameters string `json:"parameters,omitempty"`
}

// SchedulingProfile is a named list of plugins.
type SchedulingProfile struct {
	Name    string           `json:"name"`
	Plugins []WeightedPlugin `json:"plugins"`
}

// PluginReference names a PickerPlugin.
type PluginReference struct {
	PluginRef string `json:"pluginRef"`
}

// WeightedPlugin is a plugin with its share of the score.
type WeightedPlugin struct {
	PluginReference `json:",inline"`
	Weight          *int `json:"weight,omitempty"`
}

// SaturationDetector says when a pod counts as full.
type SaturationDetector struct {
	QueueDepthThreshold       int             `json:"queueDepthThreshold,omitempty"`
	KVCacheUtilThreshold      float64         `json:"kvCacheUtilThreshold,omitempty"`
	MetricsStalenessThreshold metav1.Duration `json:"metricsStalenessThreshold,omitempty"`
}

// PickerData lists where the picker gets its figures.
type PickerData struct {
	Sources []PickerSource `json:"sources"`
}

// PickerSource is one source of figures and the plugins that read it.
type PickerSource struct {
	PluginReference `json:",inline"`
	Extractors      []PluginReference `json:"extractors"`
}
