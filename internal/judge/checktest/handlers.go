package checktest

import (
	"context"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// LargestSize is the last that the healthy validator accepts.
const LargestSize = 10

const caseNamespace = "cases"

// Review is what a handler is called with. A mutator changes Object in place.
type Review struct {
	Entry     string
	Operation admissionv1.OperationType
	Verb      cases.Verb
	Object    map[string]any
}

// Spec is the object's, or an empty one.
func (r Review) Spec() map[string]any {
	if spec, present := r.Object["spec"].(map[string]any); present {
		return spec
	}
	return map[string]any{}
}

// Handler returns nothing to allow a request.
type Handler func(Review) cases.Outcome

// Handlers are what the operator does with objects. The healthy ones change nothing, and deny only a large size.
type Handlers struct {
	Validate, Mutate Handler
	// Evaluate stands for each admission policy.
	Evaluate Handler
	// Convert changes an object in place, which has its new apiVersion already.
	Convert func(object map[string]any)
	// Kinds are the served versions of the widget. The first is stored.
	Kinds []*explore.Kind
	// Stored has the objects by their names.
	Stored map[string]map[string]any
}

func newHandlers() Handlers {
	return Handlers{
		Validate: DenyLarge, Evaluate: DenyLarge, Mutate: func(Review) cases.Outcome { return cases.Outcome{} }, Convert: func(map[string]any) {},
		Kinds: []*explore.Kind{Kind(Widgets.Version)}, Stored: map[string]map[string]any{},
	}
}

// DenyLarge is the healthy validator. It lets an object go that is being deleted.
func DenyLarge(review Review) cases.Outcome {
	for _, field := range []string{"size", "replicas"} {
		if size, _ := review.Spec()[field].(int64); size > LargestSize && review.Verb != cases.Delete && review.Verb != cases.RemoveFinalizers {
			return cases.Outcome{Verdict: cases.Denied, Message: "spec." + field + ": too large"}
		}
	}
	return cases.Outcome{}
}

// Kind makes a version of the widget. The API server also refuses a size of 0 and an empty colour.
func Kind(version string) *explore.Kind {
	part := &generate.Schema{Type: "object", Required: []string{"name"}, Properties: map[string]*generate.Schema{"name": {Type: "string"}, "count": {Type: "integer"}}}
	spec := &generate.Schema{Type: "object", Properties: map[string]*generate.Schema{
		"size": {Type: "integer"}, "colour": {Type: "string"}, "parts": {Type: "array", Items: part},
	}}
	api := schema.GroupVersion{Group: Widgets.Group, Version: version}
	return &explore.Kind{
		GroupVersionKind: api.WithKind("Widget"), Resource: api.WithResource(Widgets.Resource), Namespaced: true, Custom: true,
		Storage: version == Widgets.Version, Schema: &generate.Schema{Type: "object", Properties: map[string]*generate.Schema{"spec": spec}},
	}
}

func (o *Operator) convert(object map[string]any, version string) map[string]any {
	apiVersion := Widgets.Group + "/" + version
	if object["apiVersion"] == apiVersion || object["kind"] != "Widget" {
		return object
	}
	converted := runtime.DeepCopyJSON(object)
	converted["apiVersion"] = apiVersion
	o.Convert(converted)
	return converted
}

// Explorer sends its objects through Admit.
func (o *Operator) Explorer() *explore.Explorer {
	if o.explorer == nil {
		o.explorer = &explore.Explorer{Cluster: o, Targets: o.targets, Cases: o.Known.Cases, IsGentle: func() bool { return o.Known.ReadOnly }}
	}
	return o.explorer
}

func (o *Operator) targets(context.Context) ([]explore.Target, error) {
	nowhere := func(webhooks.Entry) (webhooks.Namespace, bool) { return webhooks.Namespace{}, false }
	return explore.Targets(slices.Concat(o.Entries, o.Policies.InUse()), o.Kinds, webhooks.Namespace{Name: caseNamespace}, nowhere), o.request()
}
