package inventory

import (
	"cmp"
	"slices"
	"strconv"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// Bundle is a ClusterServiceVersion.
type Bundle struct {
	*operatorsv1alpha1.ClusterServiceVersion
	Object *unstructured.Unstructured
}

// Supports reports whether it can be installed in a mode.
func (b *Bundle) Supports(mode operatorsv1alpha1.InstallModeType) bool {
	return slices.Contains(b.Spec.InstallModes, operatorsv1alpha1.InstallMode{Type: mode, Supported: true})
}

// expandBundles adds to the objects those that OLM would make.
func (inv *Inventory) expandBundles() error {
	for _, object := range objects.OfKind(inv.Objects, operatorsv1alpha1.ClusterServiceVersionKind) {
		csv, err := objects.As[operatorsv1alpha1.ClusterServiceVersion](object)
		if err != nil {
			return Malformed{object, err}
		}
		for i, definition := range csv.Spec.WebhookDefinitions {
			csv.Spec.WebhookDefinitions[i].ContainerPort = cmp.Or(definition.ContainerPort, 443) // the default of the CSV's schema
		}
		bundle := &Bundle{csv, object}
		inv.Bundles = append(inv.Bundles, bundle)
		for _, typed := range slices.Concat(bundle.workloads(), bundle.roles(), bundle.configurations(inv.Namespace, bundle.targets(inv.Source))) {
			fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
			if err != nil {
				return Malformed{object, err}
			}
			made := &unstructured.Unstructured{Object: fields}
			inv.Objects, inv.madeFrom[made] = append(inv.Objects, made), object
		}
	}
	return nil
}

func typeOf(version schema.GroupVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: version.String(), Kind: kind}
}

// workloads are the Deployments, and a Service for each that a webhook names.
func (b *Bundle) workloads() (made []any) {
	for _, deployment := range b.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		made = append(made, &appsv1.Deployment{TypeMeta: typeOf(appsv1.SchemeGroupVersion, "Deployment"), ObjectMeta: metav1.ObjectMeta{Name: deployment.Name}, Spec: deployment.Spec})
		service := &corev1.Service{TypeMeta: typeOf(corev1.SchemeGroupVersion, "Service")}
		service.Spec.Selector = cmp.Or(deployment.Spec.Selector, &metav1.LabelSelector{}).MatchLabels
		for _, definition := range b.Spec.WebhookDefinitions {
			if definition.DeploymentName != deployment.Name {
				continue
			}
			service.Name = definition.DomainName() + "-service"
			service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{
				Name: strconv.Itoa(int(definition.ContainerPort)), Port: definition.ContainerPort, TargetPort: *cmp.Or(definition.TargetPort, &intstr.IntOrString{}),
			})
		}
		if service.Name != "" {
			made = append(made, service)
		}
	}
	return made
}

// roles are all cluster-wide, as OLM makes them for an operator that watches every namespace.
func (b *Bundle) roles() (made []any) {
	strategy := b.Spec.InstallStrategy.StrategySpec
	for i, permission := range slices.Concat(strategy.Permissions, strategy.ClusterPermissions) {
		named := metav1.ObjectMeta{Name: b.Name + "-" + strconv.Itoa(i)}
		made = append(made,
			&rbacv1.ClusterRole{TypeMeta: typeOf(rbacv1.SchemeGroupVersion, "ClusterRole"), ObjectMeta: named, Rules: permission.Rules},
			&rbacv1.ClusterRoleBinding{
				TypeMeta: typeOf(rbacv1.SchemeGroupVersion, "ClusterRoleBinding"), ObjectMeta: named,
				RoleRef:  rbacv1.RoleRef{Kind: "ClusterRole", Name: named.Name},
				Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: permission.ServiceAccountName}},
			})
	}
	return made
}

// targets selects the namespaces of the OperatorGroup, to which OLM limits each entry.
func (b *Bundle) targets(source Source) *metav1.LabelSelector {
	is := func(mode operatorsv1alpha1.InstallModeType) bool {
		return source.InstallMode == string(mode) || source.InstallMode == "" && b.Supports(mode)
	}
	target := source.Namespace
	switch {
	case is(operatorsv1alpha1.InstallModeTypeAllNamespaces):
		return nil
	case is(operatorsv1alpha1.InstallModeTypeSingleNamespace), is(operatorsv1alpha1.InstallModeTypeMultiNamespace):
		target = metav1.NamespaceDefault
	}
	return &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: target}}
}

func (b *Bundle) configurations(namespace string, targets *metav1.LabelSelector) (made []any) {
	for _, definition := range b.Spec.WebhookDefinitions {
		named := metav1.ObjectMeta{Name: definition.GenerateName}
		switch definition.Type {
		case operatorsv1alpha1.ValidatingAdmissionWebhook:
			made = append(made, &admissionv1.ValidatingWebhookConfiguration{
				TypeMeta: typeOf(admissionv1.SchemeGroupVersion, "ValidatingWebhookConfiguration"), ObjectMeta: named,
				Webhooks: []admissionv1.ValidatingWebhook{definition.GetValidatingWebhook(namespace, targets, nil)},
			})
		case operatorsv1alpha1.MutatingAdmissionWebhook:
			made = append(made, &admissionv1.MutatingWebhookConfiguration{
				TypeMeta: typeOf(admissionv1.SchemeGroupVersion, "MutatingWebhookConfiguration"), ObjectMeta: named,
				Webhooks: []admissionv1.MutatingWebhook{definition.GetMutatingWebhook(namespace, targets, nil)},
			})
		case operatorsv1alpha1.ConversionWebhook: // see convert
		}
	}
	return made
}

// convert puts OLM's conversion entries in place of those that the CRDs were written with.
func (b *Bundle) convert(inv *Inventory) {
	for _, definition := range b.Spec.WebhookDefinitions {
		for _, crd := range inv.Definitions {
			name := crd.Object.GetName()
			if definition.Type != operatorsv1alpha1.ConversionWebhook || !slices.Contains(definition.ConversionCRDs, name) {
				continue
			}
			crd.Converts = true
			entry := webhooks.Entry{Holder: objects.Ref{Resource: objects.CRDs, Name: name}}
			entry.Name, entry.ClientConfig = name, definition.GetValidatingWebhook(inv.Namespace, nil, nil).ClientConfig
			inv.Entries = inv.Entries.Where(func(written webhooks.Entry) bool { return written.Holder != entry.Holder })
			if len(crd.Versions) > 1 {
				inv.Entries = append(inv.Entries, entry)
			}
		}
	}
}
