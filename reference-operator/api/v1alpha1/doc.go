// Package v1alpha1 holds the NIMService and NIMCache types. Their schema accepts and refuses the
// same objects as that of NVIDIA's NIM operator.
//
// The operator only reads these types. It never writes a spec back, since the round trip would add
// empty structs and drop empty lists, and either can change a verdict.
//
// +groupName=apps.nvidia.com
package v1alpha1

import "k8s.io/apimachinery/pkg/runtime/schema"

// GroupVersion is the API of both kinds.
var GroupVersion = schema.GroupVersion{Group: "apps.nvidia.com", Version: "v1alpha1"}
