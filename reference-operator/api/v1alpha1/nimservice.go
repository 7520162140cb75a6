package v1alpha1

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// NIMService describes a model server.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NIMService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   NIMServiceSpec   `json:"spec,omitempty"`
	Status NIMServiceStatus `json:"status,omitempty"`
}

// NIMServiceSpec is the wanted state of a NIMService.
// +kubebuilder:validation:XValidation:rule="has(self.draResources) == has(oldSelf.draResources) && (!has(self.draResources) || self.draResources == oldSelf.draResources)",message="draResources cannot be added, removed or changed"
// +kubebuilder:validation:XValidation:rule="!(has(self.multiNode) && self.?scale.?enabled.orValue(false))",message="a multi-node service cannot be autoscaled"
// +kubebuilder:validation:XValidation:rule="!(has(self.replicas) && self.?scale.?enabled.orValue(false))",message="replicas cannot be set while scale.enabled is true"
// +kubebuilder:validation:XValidation:rule="!(self.?expose.?ingress.?enabled.orValue(false) && self.?expose.?router.?ingress.hasValue())",message="use expose.router.ingress or the deprecated expose.ingress, not both"
type NIMServiceSpec struct {
	Image      Image           `json:"image"`
	Command    []string        `json:"command,omitempty"`
	Args       []string        `json:"args,omitempty"`
	Env        []corev1.EnvVar `json:"env,omitempty"`
	AuthSecret string          `json:"authSecret,omitempty"`

	Labels       map[string]string   `json:"labels,omitempty"`
	Annotations  map[string]string   `json:"annotations,omitempty"`
	NodeSelector map[string]string   `json:"nodeSelector,omitempty"`
	Tolerations  []corev1.Toleration `json:"tolerations,omitempty"`
	Affinity     *corev1.Affinity    `json:"affinity,omitempty"`
	// Deprecated: use Affinity.
	PodAffinity *corev1.PodAffinity `json:"podAffinity,omitempty"`

	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`
	// +kubebuilder:validation:Minimum=0
	Replicas          *int32 `json:"replicas,omitempty"`
	UserID            *int64 `json:"userID,omitempty"`
	GroupID           *int64 `json:"groupID,omitempty"`
	SchedulerName     string `json:"schedulerName,omitempty"`
	RuntimeClassName  string `json:"runtimeClassName,omitempty"`
	PriorityClassName string `json:"priorityClassName,omitempty"`

	LivenessProbe     Probe       `json:"livenessProbe,omitempty"`
	ReadinessProbe    Probe       `json:"readinessProbe,omitempty"`
	StartupProbe      Probe       `json:"startupProbe,omitempty"`
	Proxy             *Proxy      `json:"proxy,omitempty"`
	InitContainers    []Container `json:"initContainers,omitempty"`
	SidecarContainers []Container `json:"sidecarContainers,omitempty"`

	// +kubebuilder:validation:Enum=standalone;kserve
	// +kubebuilder:default=standalone
	InferencePlatform string `json:"inferencePlatform,omitempty"`

	Storage      ServiceStorage `json:"storage,omitempty"`
	Expose       Expose         `json:"expose,omitempty"`
	Metrics      Metrics        `json:"metrics,omitempty"`
	Scale        Scale          `json:"scale,omitempty"`
	MultiNode    *MultiNode     `json:"multiNode,omitempty"`
	DRAResources []DRAResource  `json:"draResources,omitempty"`
}

// Probe switches a container probe on or off, or replaces it.
type Probe struct {
	Enabled *bool         `json:"enabled,omitempty"`
	Probe   *corev1.Probe `json:"probe,omitempty"`
}

// ServiceStorage is where the model is kept. Exactly one source must be set.
type ServiceStorage struct {
	NIMCache              CacheReference     `json:"nimCache,omitempty"`
	PVC                   PVC                `json:"pvc,omitempty"`
	HostPath              *string            `json:"hostPath,omitempty"`
	EmptyDir              *EmptyDir          `json:"emptyDir,omitempty"`
	SharedMemorySizeLimit *resource.Quantity `json:"sharedMemorySizeLimit,omitempty"`
	ReadOnly              *bool              `json:"readOnly,omitempty"`
}

// CacheReference names a NIMCache and one of its profiles.
type CacheReference struct {
	Name    string `json:"name,omitempty"`
	Profile string `json:"profile,omitempty"`
}

// EmptyDir is storage that lasts as long as the pod.
type EmptyDir struct {
	SizeLimit *resource.Quantity `json:"sizeLimit,omitempty"`
}

// Metrics asks for a Prometheus ServiceMonitor.
type Metrics struct {
	Enabled        *bool          `json:"enabled,omitempty"`
	ServiceMonitor ServiceMonitor `json:"serviceMonitor,omitempty"`
}

// ServiceMonitor says how Prometheus scrapes the service.
type ServiceMonitor struct {
	AdditionalLabels map[string]string  `json:"additionalLabels,omitempty"`
	Annotations      map[string]string  `json:"annotations,omitempty"`
	Interval         PrometheusDuration `json:"interval,omitempty"`
	ScrapeTimeout    PrometheusDuration `json:"scrapeTimeout,omitempty"`
}

// PrometheusDuration is a duration such as 1h30m.
// +kubebuilder:validation:Pattern=`^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$`
type PrometheusDuration string

// Scale asks for a HorizontalPodAutoscaler.
type Scale struct {
	Enabled     *bool             `json:"enabled,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	HPA         *HPA              `json:"hpa,omitempty"`
}

// HPA is the autoscaler's settings.
type HPA struct {
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:default=1
	MinReplicas *int32                                         `json:"minReplicas,omitempty"`
	MaxReplicas int32                                          `json:"maxReplicas"`
	Metrics     []autoscalingv2.MetricSpec                     `json:"metrics,omitempty"`
	Behavior    *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"behavior,omitempty"`
}

// NIMServiceStatus is what the operator reports. It sets only State and Conditions; the rest is
// here so that an object exported from NVIDIA's operator can be applied.
type NIMServiceStatus struct {
	State               string                 `json:"state,omitempty"`
	Conditions          []metav1.Condition     `json:"conditions,omitempty"`
	AvailableReplicas   int32                  `json:"availableReplicas,omitempty"`
	Model               *runtime.RawExtension  `json:"model,omitempty"`
	DRAResourceStatuses []runtime.RawExtension `json:"draResourceStatuses,omitempty"`
	ComputeDomainStatus *runtime.RawExtension  `json:"computeDomainStatus,omitempty"`
}
