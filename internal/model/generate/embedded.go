package generate

import (
	"reflect"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
)

// fieldSet has the names of one type's fields.
type fieldSet map[string]bool

// kubernetesTypes are those that operators embed. A CRD does not say where a type came from, so it is known by its fields.
var kubernetesTypes = sync.OnceValue(func() (types []fieldSet) {
	seen := map[reflect.Type]bool{}
	var visit func(t reflect.Type)
	visit = func(t reflect.Type) {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct || seen[t] {
			return
		}
		seen[t] = true
		fields := fieldSet{}
		for _, field := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			isPromotedFromNamed := len(field.Index) > 1 && !strings.HasPrefix(t.Field(field.Index[0]).Tag.Get("json")+",", ",")
			if name != "" && !isPromotedFromNamed {
				fields[name] = true
				visit(field.Type)
			}
		}
		types = append(types, fields)
	}
	for _, top := range []any{
		appsv1.DeploymentSpec{}, appsv1.StatefulSetSpec{}, appsv1.DaemonSetSpec{}, batchv1.JobSpec{}, corev1.ServiceSpec{},
		corev1.PersistentVolumeClaim{}, corev1.PersistentVolumeSpec{}, networkingv1.IngressSpec{}, networkingv1.NetworkPolicySpec{},
		autoscalingv2.HorizontalPodAutoscalerSpec{}, policyv1.PodDisruptionBudgetSpec{},
	} {
		visit(reflect.TypeOf(top))
	}
	return types
})

// likeness is the number of fields that a schema shares with a type, or 0 if it is not that type. A large type may be
// of another release of Kubernetes, or have some of the operator's fields beside it. A small one must match in full.
func (s *Schema) likeness(fields fieldSet) (shared int) {
	const small, large = 3, 6
	for name := range s.Properties {
		if fields[name] {
			shared++
		}
	}
	isSame := shared >= small && shared == len(fields) && shared == len(s.Properties)
	isClose := shared >= large && 3*shared >= 2*len(fields)
	if isSame || isClose {
		return shared
	}
	return 0
}

// markEmbedded finds Kubernetes' types within a CRD's schema.
func (s *Schema) markEmbedded() {
	if s == nil {
		return
	}
	best := 0
	for _, fields := range kubernetesTypes() {
		if shared := s.likeness(fields); shared > best {
			best, s.embeds = shared, fields
		}
	}
	for name, property := range s.Properties {
		if !s.embeds[name] {
			property.markEmbedded()
		}
	}
	s.Items.markEmbedded()
	s.Additional.Schema.markEmbedded()
}

// borrowedCost is that of a step within one of Kubernetes' own types, where one among the operator's costs 1.
const borrowedCost = 3

// placeOf returns the cost of a path, and how many of its fields belong to Kubernetes' types.
func (s *Schema) placeOf(path Path) (cost, embedded int) {
	isBuiltIn := s.isBuiltIn
	for _, step := range path {
		name, isName := step.(string)
		isEmbedded := embedded > 0 || isBuiltIn || s != nil && s.embeds[name]
		s = s.child(step)
		if !isName {
			continue
		}
		if isEmbedded {
			embedded++
		}
		// In a built-in kind every field is Kubernetes' own, and only the depth counts.
		if isEmbedded && !isBuiltIn {
			cost += borrowedCost
		} else {
			cost++
		}
	}
	return cost, embedded
}

// IsOwn reports whether a field belongs to one of the operator's own types.
func (s *Schema) IsOwn(path Path) bool {
	_, embedded := s.placeOf(path)
	return embedded == 0 && !path.Within(Path{"metadata"})
}

// IsDeeplyEmbedded reports whether a field lies below the first level of one of Kubernetes' types.
func (s *Schema) IsDeeplyEmbedded(path Path) bool {
	_, embedded := s.placeOf(path)
	return embedded > 1
}
