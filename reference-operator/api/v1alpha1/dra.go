package v1alpha1

import "k8s.io/apimachinery/pkg/api/resource"

// DRAResource asks for devices through dynamic resource allocation.
// +kubebuilder:validation:XValidation:rule="(has(self.resourceClaimName) ? 1 : 0) + (has(self.resourceClaimTemplateName) ? 1 : 0) + (has(self.claimCreationSpec) ? 1 : 0) == 1",message="set exactly one of resourceClaimName, resourceClaimTemplateName and claimCreationSpec"
type DRAResource struct {
	ResourceClaimName         *Name `json:"resourceClaimName,omitempty"`
	ResourceClaimTemplateName *Name `json:"resourceClaimTemplateName,omitempty"`
	// +kubebuilder:validation:items:MinLength=1
	Requests          []string       `json:"requests,omitempty"`
	ClaimCreationSpec *ClaimCreation `json:"claimCreationSpec,omitempty"`
}

// Name is an object's name. NVIDIA's schema checks only its first character, and so does this one.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[a-z0-9]`
type Name string

// ClaimCreation describes a claim to create.
type ClaimCreation struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=16
	GenerateName string   `json:"generateName,omitempty"`
	Devices      []Device `json:"devices"`
}

// Device is one request of a claim.
// +kubebuilder:validation:XValidation:rule="!(has(self.celExpressions) && (has(self.attributeSelectors) || has(self.capacitySelectors)))",message="use celExpressions or selectors, not both"
type Device struct {
	Name Name `json:"name"`
	// +kubebuilder:default=1
	Count uint32 `json:"count"`
	// +kubebuilder:default=gpu.nvidia.com
	DeviceClassName string `json:"deviceClassName"`
	// +kubebuilder:default=gpu.nvidia.com
	DriverName         Name                `json:"driverName,omitempty"`
	CELExpressions     []string            `json:"celExpressions,omitempty"`
	AttributeSelectors []AttributeSelector `json:"attributeSelectors,omitempty"`
	CapacitySelectors  []CapacitySelector  `json:"capacitySelectors,omitempty"`
}

// Comparison is the left side and the operator of a selector.
type Comparison struct {
	// +kubebuilder:validation:MaxLength=64
	Key string `json:"key"`
	// +kubebuilder:validation:Enum=Equal;NotEqual;GreaterThan;GreaterThanOrEqual;LessThan;LessThanOrEqual
	// +kubebuilder:default=Equal
	Op string `json:"op"`
}

// AttributeSelector chooses devices by an attribute.
type AttributeSelector struct {
	Comparison `json:",inline"`
	Value      *AttributeValue `json:"value,omitempty"`
}

// AttributeValue holds exactly one value.
type AttributeValue struct {
	BoolValue *bool  `json:"boolValue,omitempty"`
	IntValue  *int32 `json:"intValue,omitempty"`
	// +kubebuilder:validation:MaxLength=64
	StringValue *string `json:"stringValue,omitempty"`
	// +kubebuilder:validation:MaxLength=64
	VersionValue *string `json:"versionValue,omitempty"`
}

// CapacitySelector chooses devices by a capacity.
type CapacitySelector struct {
	Comparison `json:",inline"`
	Value      resource.Quantity `json:"value"`
}
