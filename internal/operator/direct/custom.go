package direct

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/api/equality"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/hookproof/hookproof/internal/host/lists"
)

// custom is one version of a CRD. It treats an object as the API server's strategy for custom resources does.
type custom struct {
	isNamespaced, keepsUnknown bool
	subresources               apiextensionsv1.CustomResourceSubresources
	schema                     *structuralschema.Structural
	validator                  validation.SchemaValidator
	// rules are compiled when they are first needed, and nil if there are none.
	rules func() *cel.Validator
}

func newCustom(crd *apiextensionsv1.CustomResourceDefinition, version apiextensionsv1.CustomResourceDefinitionVersion) (_ *custom, err error) {
	if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
		return nil, fmt.Errorf("%s has no schema for %s", crd.Name, version.Name)
	}
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &props, nil); err != nil {
		return nil, err
	}
	c := &custom{isNamespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped, keepsUnknown: crd.Spec.PreserveUnknownFields}
	if version.Subresources != nil {
		c.subresources = *version.Subresources
	}
	c.schema, err = structuralschema.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	c.schema = c.schema.DeepCopy() // its defaults are still those of props
	if err := defaulting.PruneDefaults(c.schema); err != nil {
		return nil, err
	}
	c.rules = sync.OnceValue(func() *cel.Validator { return cel.NewValidator(c.schema, true, celconfig.PerCallLimit) })
	c.validator, _, err = validation.NewSchemaValidator(&props)
	return c, err
}

func (c *custom) decode(object *unstructured.Unstructured) error {
	unknown, err := c.prune(object)
	if err != nil {
		return err
	}
	if len(unknown) > 0 {
		return runtime.NewStrictDecodingError(lists.Map(unknown, func(path string) error { return fmt.Errorf("unknown field %q", path) }))
	}
	defaulting.Default(object.Object, c.schema)
	return nil
}

func (c *custom) afterPatch(object *unstructured.Unstructured) error {
	defaulting.Default(object.Object, c.schema)
	return nil
}

// prune returns the paths of the fields that the schema does not know.
func (c *custom) prune(object *unstructured.Unstructured) ([]string, error) {
	metadata, hasMetadata, unknown, err := objectmeta.GetObjectMetaWithOptions(object.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return nil, err
	}
	if !c.keepsUnknown {
		unknown = append(unknown, pruning.PruneWithOptions(object.Object, c.schema, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
		defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, c.schema)
	}
	malformed, embedded := objectmeta.CoerceWithOptions(nil, object.Object, c.schema, false, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	if malformed != nil {
		return nil, malformed
	}
	if hasMetadata {
		err = objectmeta.SetObjectMeta(object.Object, metadata)
	}
	return append(unknown, embedded...), err
}

// prepare keeps a request away from a status that has a subresource, and counts the generation. old is nil for a creation.
func (c *custom) prepare(object, old *unstructured.Unstructured) {
	if c.subresources.Status != nil {
		delete(object.Object, "status")
	}
	if old == nil {
		object.SetGeneration(1)
		return
	}
	if status, hasStatus := old.Object["status"]; hasStatus && c.subresources.Status != nil {
		object.Object["status"] = runtime.DeepCopyJSONValue(status)
	}
	before := maps.Clone(old.Object)
	before["metadata"] = object.Object["metadata"]
	object.SetGeneration(old.GetGeneration())
	if !equality.Semantic.DeepEqual(before, object.Object) {
		object.SetGeneration(old.GetGeneration() + 1)
	}
}

func (c *custom) validate(ctx context.Context, object, old *unstructured.Unstructured) (errs field.ErrorList) {
	var before any
	var options []cel.Option
	if old == nil {
		errs = metavalidation.ValidateObjectMetaAccessor(object, c.isNamespaced, metavalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
		errs = append(errs, validation.ValidateCustomResource(nil, object.Object, c.validator)...)
	} else {
		// An update may keep an invalid value that it does not change.
		both := common.NewCorrelatedObject(object.Object, old.Object, &model.Structural{Structural: c.schema})
		before, options = old.Object, []cel.Option{cel.WithRatcheting(both)}
		errs = metavalidation.ValidateObjectMetaAccessorUpdate(object, old, field.NewPath("metadata"))
		errs = append(errs, validation.ValidateCustomResourceUpdate(nil, object.Object, old.Object, c.validator, validation.WithRatcheting(both))...)
	}
	errs = append(errs, c.validateScale(object)...)
	errs = append(errs, objectmeta.Validate(nil, object.Object, c.schema, false)...)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, c.schema, object.Object)...)
	if c.rules() == nil {
		return errs
	}
	if slices.ContainsFunc(errs, blocksRules) {
		return append(errs, field.Invalid(nil, nil, "some validation rules were not checked because the object was invalid; correct the existing errors to complete validation"))
	}
	broken, _ := c.rules().Validate(ctx, nil, c.schema, object.Object, before, celconfig.RuntimeCELCostBudget, options...)
	return append(errs, broken...)
}

func blocksRules(err *field.Error) bool {
	return slices.Contains([]field.ErrorType{field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid}, err.Type)
}

func (c *custom) validateScale(object *unstructured.Unstructured) field.ErrorList {
	if c.subresources.Scale == nil {
		return nil
	}
	path := c.subresources.Scale.SpecReplicasPath
	switch replicas, _, err := unstructured.NestedInt64(object.Object, strings.Split(strings.TrimPrefix(path, "."), ".")...); {
	case err != nil:
		return field.ErrorList{field.Invalid(field.NewPath(path), replicas, err.Error())}
	case replicas < 0:
		return field.ErrorList{field.Invalid(field.NewPath(path), replicas, "should be a non-negative integer")}
	case replicas > math.MaxInt32:
		return field.ErrorList{field.Invalid(field.NewPath(path), replicas, fmt.Sprintf("should be less than or equal to %v", math.MaxInt32))}
	}
	return nil
}
