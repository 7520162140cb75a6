// Package validation holds the rules that the CRDs' schema and CEL cannot express. Paths and error
// types are those of NVIDIA's NIM operator, including the few paths that lack the kind's prefix.
package validation

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hookproof/hookproof/reference-operator/api/v1alpha1"
)

// Validator judges objects for one cluster.
type Validator struct {
	// ServerVersion is the API server's gitVersion.
	ServerVersion string
	// KServeMode says how KServe would deploy a service.
	KServeMode func(context.Context, *v1alpha1.NIMService) (string, error)
}

// Result is everything that is wrong with an object, or only unwise.
type Result struct {
	Errors   field.ErrorList
	Warnings []string
}

// Judge decodes and validates an object of either kind. old is empty unless this is an update.
// An error means that the object does not fit the Go types.
func (v Validator) Judge(ctx context.Context, kind string, object, old []byte) (Result, error) {
	switch kind {
	case "NIMService":
		current, previous, err := decode[v1alpha1.NIMService](object, old)
		if err != nil {
			return Result{}, err
		}
		return v.service(ctx, current, previous), nil
	case "NIMCache":
		current, previous, err := decode[v1alpha1.NIMCache](object, old)
		if err != nil {
			return Result{}, err
		}
		return Result{Errors: cacheErrors(current, previous)}, nil
	}
	return Result{}, fmt.Errorf("unknown kind %q", kind)
}

func decode[T any](object, old []byte) (current, previous *T, err error) {
	current = new(T)
	if err := json.Unmarshal(object, current); err != nil {
		return nil, nil, err
	}
	if len(old) > 0 {
		err = json.Unmarshal(old, &previous)
	}
	return current, previous, err
}

func on(flag *bool) bool { return flag != nil && *flag }

func countTrue(conditions ...bool) (count int) {
	for _, condition := range conditions {
		if condition {
			count++
		}
	}
	return count
}
