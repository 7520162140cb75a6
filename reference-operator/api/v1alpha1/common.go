package v1alpha1

import corev1 "k8s.io/api/core/v1"

// Image names a container image.
type Image struct {
	Repository  string   `json:"repository"`
	Tag         string   `json:"tag"`
	PullPolicy  string   `json:"pullPolicy,omitempty"`
	PullSecrets []string `json:"pullSecrets,omitempty"`
}

// Container is an extra container of a workload.
type Container struct {
	Name       string          `json:"name"`
	Image      Image           `json:"image"`
	Command    []string        `json:"command,omitempty"`
	Args       []string        `json:"args,omitempty"`
	Env        []corev1.EnvVar `json:"env,omitempty"`
	WorkingDir string          `json:"workingDir,omitempty"`
}

// PVC names a PersistentVolumeClaim, or describes one to create.
type PVC struct {
	Create           *bool             `json:"create,omitempty"`
	Name             string            `json:"name,omitempty"`
	StorageClass     string            `json:"storageClass,omitempty"`
	Size             string            `json:"size,omitempty"`
	SubPath          string            `json:"subPath,omitempty"`
	VolumeAccessMode string            `json:"volumeAccessMode,omitempty"`
	Annotations      map[string]string `json:"annotations,omitempty"`
}

// Proxy is the way out of the cluster.
type Proxy struct {
	HTTPProxy     string `json:"httpProxy,omitempty"`
	HTTPSProxy    string `json:"httpsProxy,omitempty"`
	NoProxy       string `json:"noProxy,omitempty"`
	CertConfigMap string `json:"certConfigMap,omitempty"`
}

// Port is a TCP port.
// +kubebuilder:validation:Minimum=1
// +kubebuilder:validation:Maximum=65535
type Port int32
