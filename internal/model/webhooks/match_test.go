package webhooks

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/generic"
	"k8s.io/apiserver/pkg/authentication/user"
	webhookutil "k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/informers"

	"github.com/hookproof/hookproof/internal/model/objects"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// Some of these need more than a Request holds.
var expressions = []string{
	`request.operation != 'UPDATE'`,
	`!('system:nodes' in request.userInfo.groups) && !has(request.subResource)`,
	`request.resource.group == '' || request.kind.kind != 'Thing' || request.dryRun`,
	`request.namespace == 'shop'`,
	`request.name == 'real'`,
	`has(object.spec)`,
	`oldObject == null`,
	`'team' in object.metadata.labels`,
	`object.metadata.?labels.?team.orValue('') == 'a'`,
	`size(object.metadata) > 2`,
	`object.metadata.exists(key, key == 'name')`,
}

func randomEntry(random *rand.Rand) Entry {
	selector := func() *metav1.LabelSelector {
		notA := metav1.LabelSelectorRequirement{Key: "team", Operator: metav1.LabelSelectorOpNotIn, Values: []string{"a"}}
		return pick(random, everything, everything,
			&metav1.LabelSelector{MatchLabels: map[string]string{"team": "a"}},
			&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{notA}})
	}
	entry := Entry{Holder: objects.Ref{Resource: objects.Validating}}
	entry.NamespaceSelector, entry.ObjectSelector = selector(), selector()
	entry.MatchPolicy = new(pick(random, admissionv1.Exact, admissionv1.Equivalent))
	for range 1 + random.IntN(3) {
		// Match takes every version that a rule names to be served, so the rules name no other.
		api := pick(random, schema.GroupVersion{Group: "*", Version: "*"}, schema.GroupVersion{Group: "*", Version: "v1"},
			corev1.SchemeGroupVersion, widgets.GroupVersion(), schema.GroupVersion{Group: widgets.Group, Version: "v2"})
		entry.Rules = append(entry.Rules, admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{pick(random, "*", "*", create, update, admissionv1.Delete)},
			Rule: admissionv1.Rule{
				APIGroups:   []string{api.Group},
				APIVersions: []string{api.Version},
				Resources:   []string{pick(random, "*", "*/*", "*/status", "widgets", "widgets/*", "namespaces")},
				Scope:       new(pick(random, "*", "*", admissionv1.ClusterScope, admissionv1.NamespacedScope)),
			},
		})
	}
	for range random.IntN(3) {
		entry.MatchConditions = append(entry.MatchConditions, admissionv1.MatchCondition{Expression: pick(random, expressions...)})
	}
	return entry
}

func randomRequest(random *rand.Rand) Request {
	labels := func() map[string]string {
		return pick[map[string]string](random, nil, map[string]string{"team": "a"}, map[string]string{"team": "b"})
	}
	request := Request{
		Operation: pick(random, create, update, admissionv1.Delete), Kind: "Thing", User: pick(random, kubelet, Controller("job")),
		Resource: pick(random, widgets, widgets.GroupResource().WithVersion("v2"), objects.Namespaces),
		Labels:   labels(), OldLabels: labels(), NamespaceLabels: labels(),
	}
	if request.Resource != objects.Namespaces {
		request.Namespace = pick(random, "", "shop", "other")
		request.Resource.Resource += pick(random, "", "", "/status")
	}
	return request
}

// realRequest is a request as the API server has it, with fields that a Request does not know.
type realRequest struct{ admission.Attributes }

func (r realRequest) VersionedAttribute(kind schema.GroupVersionKind) (*admission.VersionedAttributes, error) {
	return &admission.VersionedAttributes{Attributes: r, VersionedKind: kind, VersionedObject: r.GetObject(), VersionedOldObject: r.GetOldObject()}, nil
}

func makeReal(request Request) (realRequest, *corev1.Namespace) {
	labelled := func(labels map[string]string) runtime.Object {
		object := &unstructured.Unstructured{Object: map[string]any{"kind": request.Kind, "spec": map[string]any{}}}
		object.SetName("real")
		object.SetNamespace(request.Namespace)
		object.SetLabels(labels)
		return object
	}
	var object, old runtime.Object
	switch request.Operation {
	case create:
		object = labelled(request.Labels)
	case update:
		object, old = labelled(request.Labels), labelled(request.OldLabels)
	default:
		old = labelled(request.Labels)
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: request.Namespace, Labels: request.NamespaceLabels}}
	if request.Resource == objects.Namespaces {
		namespace.Name, namespace.Labels = "real", request.Labels
	}
	version := request.Resource.GroupVersion()
	name, subresource, _ := strings.Cut(request.Resource.Resource, "/")
	sender := &user.DefaultInfo{Name: request.User.Name, Groups: request.User.Groups}
	return realRequest{admission.NewAttributesRecord(object, old, version.WithKind(request.Kind), namespace.Name, "real",
		version.WithResource(name), subresource, admission.Operation(request.Operation), nil, false, sender)}, namespace
}

func TestMatchAgreesWithTheAPIServer(t *testing.T) {
	server, err := generic.NewWebhook(admission.NewHandler(), nil,
		func(informers.SharedInformerFactory) generic.Source { return nil },
		func(*webhookutil.ClientManager) generic.Dispatcher { return nil })
	if err != nil {
		t.Fatal(err)
	}
	factory := informers.NewSharedInformerFactory(nil, 0)
	server.SetExternalKubeInformerFactory(factory)
	versions := runtime.NewEquivalentResourceRegistry()
	for _, served := range []schema.GroupVersionResource{widgets, widgets.GroupResource().WithVersion("v2")} {
		versions.RegisterKindFor(served, "", served.GroupVersion().WithKind("Thing"))
		versions.RegisterKindFor(served, "status", served.GroupVersion().WithKind("Thing"))
	}
	random := rand.New(rand.NewPCG(1, 2))
	outcomes := map[Match]int{}
	for range 3000 {
		entry, request := randomEntry(random), randomRequest(random)
		match := entry.Match(request)
		met, undecided := entry.MeetsConditions(request)
		if undecided != nil {
			entry.MatchConditions, met = nil, true
		}
		sent, namespace := makeReal(request)
		if err := factory.Core().V1().Namespaces().Informer().GetStore().Add(namespace); err != nil {
			t.Fatal(err)
		}
		hook := webhook.NewValidatingWebhookAccessor("", "", &entry.ValidatingWebhook)
		call, refusal := server.ShouldCallHook(t.Context(), hook, sent, &admission.RuntimeObjectInterfaces{EquivalentResourceMapper: versions}, sent)
		if refusal != nil || (call != nil) != (match == Selected && met) {
			t.Fatalf("got %d and %t, but the API server calls: %t, %v\n%+v\n%v", match, met, call != nil, refusal, request, &entry.ValidatingWebhook)
		}
		outcomes[match]++
	}
	if len(outcomes) != int(Selected)+1 {
		t.Errorf("some outcome never came up: %v", outcomes)
	}
}

func TestAConditionIsDecidedOnlyByWhatIsKnown(t *testing.T) {
	request := PodStatus.Request(nil)
	request.Labels = map[string]string{"team": "a"}
	for expression, want := range map[string]string{
		`request.userInfo.username.startsWith('system:node:')`:        "met",
		`request.subResource == 'status' && object.kind == 'Pod'`:     "met",
		`'team' in object.metadata.labels`:                            "met",
		`object.metadata.labels['team'] != 'a'`:                       "not met",
		`request.name == 'a' && request.namespace != 'kube-system'`:   "not met",
		`request.name == 'a'`:                                         "undecided",
		`has(object.metadata.annotations)`:                            "undecided",
		`object.?spec.hasValue()`:                                     "undecided",
		`'other' in object.metadata.labels`:                           "undecided",
		`object.metadata.labels.all(key, key == 'team')`:              "undecided",
		`object != oldObject`:                                         "undecided",
		`!authorizer.group('').resource('pods').check('x').allowed()`: "undecided",
		`!authorizer.requestResource.check('x').allowed()`:            "undecided",
		`no expression`: "undecided",
	} {
		var entry Entry
		entry.MatchConditions = []admissionv1.MatchCondition{{Expression: expression}}
		met, err := entry.MeetsConditions(request)
		if met != (want == "met") || errors.Is(err, ErrUndecided) != (want == "undecided") {
			t.Errorf("%s: got %t, %v; want %s", expression, met, err, want)
		}
	}
}
