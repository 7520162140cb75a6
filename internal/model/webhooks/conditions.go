package webhooks

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/cel/environment"
)

// ErrUndecided marks a matchCondition that needs more than is known of a request, or that ends in an error.
var ErrUndecided = errors.New("could not be decided without the real request")

// MeetsConditions evaluates the entry's matchConditions. As in the API server, one false condition settles the answer.
func (e Entry) MeetsConditions(request Request) (met bool, undecided error) {
	for _, condition := range e.MatchConditions {
		var result ref.Val
		if compiled := compile(condition.Expression); compiled.Error == nil {
			result, _, _ = compiled.Program.Eval(request.variables()) // an error is neither true nor false
		}
		if result == types.False {
			return false, nil
		}
		if result != types.True && undecided == nil {
			undecided = fmt.Errorf("%q in the matchConditions of %s %w", condition.Name, e, ErrUndecided)
		}
	}
	if undecided == nil && e.IsPolicy() && e.Policy.byName {
		undecided = fmt.Errorf("the resourceNames of %s %w", e, ErrUndecided)
	}
	return undecided == nil, undecided
}

var (
	compiler = sync.OnceValue(func() cel.Compiler {
		return cel.NewCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
	})
	compilations sync.Map // by expression
)

func compile(expression string) cel.CompilationResult {
	compiled, found := compilations.Load(expression)
	if !found {
		condition := &matchconditions.MatchCondition{Expression: expression}
		compiled = compiler().CompileCELExpression(condition, cel.OptionalVariableDeclarations{HasAuthorizer: true}, environment.StoredExpressions)
		compilations.Store(expression, compiled)
	}
	result, _ := compiled.(cel.CompilationResult)
	return result
}

// unknown spreads through an expression, unless the expression's value is the same whatever it stands for.
var unknown = types.NewUnknown(0, nil)

// variables hold what is known of the request.
func (r Request) variables() map[string]any {
	type fields = map[string]any
	name, subresource, _ := strings.Cut(r.Resource.Resource, "/")
	resource := fields{"group": r.Resource.Group, "version": r.Resource.Version, "resource": name}
	metadata := fields{"namespace": omitEmpty(r.Namespace)}
	request := fields{
		"operation": string(r.Operation), "namespace": omitEmpty(r.Namespace), "dryRun": false,
		"resource": resource, "subResource": omitEmpty(subresource),
		"requestResource": resource, "requestSubResource": omitEmpty(subresource),
	}
	object := fields{"metadata": metadata}
	if len(r.Labels) > 0 {
		metadata["labels"] = r.Labels
	}
	if r.NamespaceIsMadeUp {
		request["namespace"], metadata["namespace"] = unknown, unknown
	}
	if r.Kind != "" {
		object["kind"], request["kind"] = r.Kind, fields{"group": r.Resource.Group, "kind": r.Kind}
	}
	if r.User.Name != "" {
		request["userInfo"] = fields{"username": r.User.Name, "groups": r.User.Groups}
	}
	variables := fields{"request": partlyKnown(request), "object": partlyKnown(object), "oldObject": unknown, "authorizer": unknown}
	switch r.Operation {
	case admissionv1.Create:
		variables["oldObject"] = types.NullValue
	case admissionv1.Delete:
		variables["object"] = types.NullValue
	}
	return variables
}

func omitEmpty(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// partialMap is a map whose other keys are unknown. A null value marks a key that is known to be absent.
type partialMap struct{ traits.Mapper }

func partlyKnown(fields map[string]any) partialMap {
	return partialMap{types.NewStringInterfaceMap(types.DefaultTypeAdapter, fields)}
}

// Find serves field selection, indexing and has().
func (m partialMap) Find(key ref.Val) (ref.Val, bool) {
	value, found := m.Mapper.Find(key)
	if !found {
		return unknown, true
	}
	if inner, isMap := value.(traits.Mapper); isMap {
		return partialMap{inner}, true
	}
	return value, value != types.NullValue
}

// Contains serves the operator "in".
func (m partialMap) Contains(key ref.Val) ref.Val {
	value, found := m.Find(key)
	if types.IsUnknown(value) {
		return unknown
	}
	return types.Bool(found)
}

// Equal cannot be answered without every key.
func (partialMap) Equal(ref.Val) ref.Val { return unknown }

// Type has neither size nor iteration, which need every key too.
func (partialMap) Type() ref.Type { return partialMapType }

var partialMapType = types.NewObjectType("partialMap", traits.ContainerType)
