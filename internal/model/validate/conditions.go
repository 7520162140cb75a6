package validate

import (
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/hookproof/hookproof/internal/host/lists"
)

const maxConditions = 64

func conditions(at *field.Path, list []admissionv1.MatchCondition, kubernetes string) field.ErrorList {
	if len(list) > maxConditions {
		return field.ErrorList{field.TooMany(at, len(list), maxConditions)}
	}
	names := lists.Map(list, func(condition admissionv1.MatchCondition) string { return condition.Name })
	errs := distinct(names, func(i int) *field.Path { return at.Index(i).Child("name") })
	for i, condition := range list {
		errs = append(errs, invalidFor(at.Index(i).Child("name"), condition.Name, content.IsLabelKey(condition.Name))...)
		errs = append(errs, expression(at.Index(i).Child("expression"), strings.TrimSpace(condition.Expression), kubernetes)...)
	}
	return errs
}

func expression(at *field.Path, text, kubernetes string) field.ErrorList {
	if text == "" {
		return field.ErrorList{field.Required(at, "")}
	}
	condition, variables := &matchconditions.MatchCondition{Expression: text}, cel.OptionalVariableDeclarations{HasAuthorizer: true}
	compiler := compilerOf(kubernetes)
	if compiler.CompileCELExpression(condition, variables, environment.NewExpressions).Error == nil {
		return nil
	}
	// The environment of stored expressions has the functions of every version.
	if err := compiler.CompileCELExpression(condition, variables, environment.StoredExpressions).Error; err != nil {
		return field.ErrorList{field.Invalid(at, text, err.Detail)}
	}
	if kubernetes == "" {
		return nil
	}
	return field.ErrorList{field.Invalid(at, text, "it needs a later Kubernetes than "+kubernetes)}
}

var compilers sync.Map // by version, since making one is slow

func compilerOf(kubernetes string) cel.Compiler {
	if compiler, found := compilers.Load(kubernetes); found {
		return compiler.(cel.Compiler)
	}
	compatible := environment.DefaultCompatibilityVersion()
	if own, err := version.ParseGeneric(kubernetes); err == nil {
		compatible = own.SubtractMinor(1) // a server takes only what the release before it could run
	}
	compiler := cel.NewCompiler(environment.MustBaseEnvSet(compatible))
	compilers.Store(kubernetes, compiler)
	return compiler
}
