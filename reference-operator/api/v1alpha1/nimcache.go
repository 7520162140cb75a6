package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// NIMCache describes a model to download and keep.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NIMCache struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   NIMCacheSpec   `json:"spec,omitempty"`
	Status NIMCacheStatus `json:"status,omitempty"`
}

// NIMCacheSpec is the wanted state of a NIMCache. It cannot be changed.
type NIMCacheSpec struct {
	Source           CacheSource         `json:"source"`
	Storage          CacheStorage        `json:"storage"`
	Resources        CacheResources      `json:"resources,omitempty"`
	Tolerations      []corev1.Toleration `json:"tolerations,omitempty"`
	NodeSelector     map[string]string   `json:"nodeSelector,omitempty"`
	UserID           *int64              `json:"userID,omitempty"`
	GroupID          *int64              `json:"groupID,omitempty"`
	Env              []corev1.EnvVar     `json:"env,omitempty"`
	RuntimeClassName string              `json:"runtimeClassName,omitempty"`
	Proxy            *Proxy              `json:"proxy,omitempty"`
	// Deprecated: use Proxy.
	CertConfig     *CertConfig `json:"certConfig,omitempty"`
	InitContainers []Container `json:"initContainers,omitempty"`
}

// CacheSource is where the model comes from.
// +kubebuilder:validation:XValidation:rule="[has(self.ngc), has(self.dataStore), has(self.hf)].exists_one(given, given)",message="set exactly one of ngc, dataStore and hf"
type CacheSource struct {
	NGC       *NGCSource         `json:"ngc,omitempty"`
	DataStore *DataStoreSource   `json:"dataStore,omitempty"`
	HF        *HuggingFaceSource `json:"hf,omitempty"`
}

// NGCSource is a model in NVIDIA's catalog.
// +kubebuilder:validation:XValidation:rule="!(has(self.model) && has(self.modelEndpoint))",message="use model or modelEndpoint, not both"
type NGCSource struct {
	AuthSecret string `json:"authSecret"`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="modelPuller cannot be changed"
	ModelPuller   string  `json:"modelPuller"`
	PullSecret    string  `json:"pullSecret,omitempty"`
	ModelEndpoint *string `json:"modelEndpoint,omitempty"`
	Model         *Model  `json:"model,omitempty"`
}

// Model chooses profiles, by name or by their properties.
type Model struct {
	Profiles          []string `json:"profiles,omitempty"`
	Precision         string   `json:"precision,omitempty"`
	Engine            string   `json:"engine,omitempty"`
	TensorParallelism string   `json:"tensorParallelism,omitempty"`
	QoSProfile        string   `json:"qosProfile,omitempty"`
	GPUs              []GPU    `json:"gpus,omitempty"`
	LoRA              *bool    `json:"lora,omitempty"`
	Buildable         *bool    `json:"buildable,omitempty"`
}

// GPU names the hardware that a profile is for.
type GPU struct {
	Product string   `json:"product,omitempty"`
	IDs     []string `json:"ids,omitempty"`
}

// DataStoreSource is a model in a NeMo data store.
type DataStoreSource struct {
	// +kubebuilder:validation:Pattern=`^https?://.*/v1/hf/?$`
	Endpoint string `json:"endpoint"`
	// +kubebuilder:default=default
	Namespace string `json:"namespace"`
	Hub       `json:",inline"`
}

// HuggingFaceSource is a model on a Hugging Face hub.
type HuggingFaceSource struct {
	// +kubebuilder:validation:Pattern=`^https?://.*$`
	Endpoint string `json:"endpoint"`
	// +kubebuilder:validation:MinLength=1
	Namespace string `json:"namespace"`
	Hub       `json:",inline"`
}

// Hub is what the two hub-like sources share.
// +kubebuilder:validation:XValidation:rule="has(self.modelName) != has(self.datasetName)",message="set exactly one of modelName and datasetName"
type Hub struct {
	ModelName   *string `json:"modelName,omitempty"`
	DatasetName *string `json:"datasetName,omitempty"`
	// +kubebuilder:validation:MinLength=1
	Revision *string `json:"revision,omitempty"`
	// +kubebuilder:validation:MinLength=1
	AuthSecret string `json:"authSecret"`
	// +kubebuilder:validation:MinLength=1
	ModelPuller string `json:"modelPuller"`
	// +kubebuilder:validation:MinLength=1
	PullSecret string `json:"pullSecret"`
}

// CacheStorage is where the model is kept.
type CacheStorage struct {
	PVC PVC `json:"pvc,omitempty"`
	// Deprecated: use PVC.
	HostPath *string `json:"hostPath,omitempty"`
}

// CacheResources is what the download may use.
type CacheResources struct {
	CPU    resource.Quantity `json:"cpu,omitempty"`
	Memory resource.Quantity `json:"memory,omitempty"`
}

// CertConfig mounts a ConfigMap of CA certificates.
type CertConfig struct {
	Name      string `json:"name"`
	MountPath string `json:"mountPath"`
}

// NIMCacheStatus is what the operator reports. It sets only State and Conditions; the rest is here
// so that an object exported from NVIDIA's operator can be applied.
type NIMCacheStatus struct {
	State      string                 `json:"state,omitempty"`
	Conditions []metav1.Condition     `json:"conditions,omitempty"`
	Type       string                 `json:"type,omitempty"`
	PVC        string                 `json:"pvc,omitempty"`
	Profiles   []runtime.RawExtension `json:"profiles,omitempty"`
}
