package v1alpha1

// MultiNode spreads one model over several nodes.
// +kubebuilder:validation:XValidation:rule="!(has(self.mpi) && has(self.ray))",message="use mpi or ray, not both"
type MultiNode struct {
	// +kubebuilder:validation:Enum=lws
	// +kubebuilder:default=lws
	BackendType   string         `json:"backendType,omitempty"`
	Parallelism   Parallelism    `json:"parallelism"`
	MPI           *MPI           `json:"mpi,omitempty"`
	Ray           *Ray           `json:"ray,omitempty"`
	ComputeDomain *ComputeDomain `json:"computeDomain,omitempty"`
}

// Parallelism is how the model is split.
type Parallelism struct {
	// +kubebuilder:validation:Minimum=1
	Pipeline *uint32 `json:"pipeline,omitempty"`
	// +kubebuilder:validation:Minimum=1
	Tensor *uint32 `json:"tensor,omitempty"`
}

// MPI joins the nodes with MPI.
type MPI struct {
	// +kubebuilder:default=300
	MPIStartTimeout int `json:"mpiStartTimeout"`
}

// Ray joins the nodes with Ray.
type Ray struct {
	// +kubebuilder:default=6379
	RayPort Port `json:"rayPort"`
}

// ComputeDomain names an NVLink domain, or asks for a new one.
// +kubebuilder:validation:XValidation:rule="self.?create.orValue(false) ? !has(self.name) : has(self.name) && size(self.name) > 0",message="set create to true or give a name, not both"
type ComputeDomain struct {
	Create *bool  `json:"create,omitempty"`
	Name   string `json:"name,omitempty"`
}
