package validation

import (
	"strings"

	"github.com/blang/semver/v4"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hookproof/hookproof/reference-operator/api/v1alpha1"
)

func (v Validator) draErrors(spec *v1alpha1.NIMServiceSpec, path *field.Path) (errs field.ErrorList) {
	if len(spec.DRAResources) > 0 && !supportsDRA(v.ServerVersion) {
		errs = append(errs, field.Forbidden(path, "needs Kubernetes v1.34.0 or later, and this is "+v.ServerVersion))
	}
	claimed := map[v1alpha1.Name]bool{}
	for i, resource := range spec.DRAResources {
		if name := resource.ResourceClaimName; name != nil {
			path := path.Index(i).Child("resourceClaimName")
			if spec.Replicas != nil && *spec.Replicas > 1 {
				errs = append(errs, field.Forbidden(path, "several replicas cannot share a claim; use a template"))
			}
			if on(spec.Scale.Enabled) {
				errs = append(errs, field.Forbidden(path, "autoscaled replicas cannot share a claim; use a template"))
			}
			if claimed[*name] {
				errs = append(errs, field.Duplicate(path, *name))
			}
			claimed[*name] = true
		}
		if creation := resource.ClaimCreationSpec; creation != nil {
			path := path.Index(i).Child("claimCreationSpec", "devices")
			if len(creation.Devices) == 0 {
				errs = append(errs, field.Required(path, "list at least one device"))
			}
			for j, device := range creation.Devices {
				errs = append(errs, deviceErrors(device, path.Index(j))...)
			}
		}
	}
	return errs
}

func supportsDRA(serverVersion string) bool {
	version, err := semver.Parse(strings.TrimPrefix(serverVersion, "v"))
	return err == nil && version.GTE(semver.Version{Major: 1, Minor: 34})
}

func deviceErrors(device v1alpha1.Device, path *field.Path) (errs field.ErrorList) {
	if device.Count == 0 {
		errs = append(errs, field.Invalid(path.Child("count"), 0, "must be above zero"))
	}
	if device.DeviceClassName == "" {
		errs = append(errs, field.Required(path.Child("deviceClassName"), ""))
	}
	seen := map[string]bool{}
	unique := func(key string, path *field.Path) {
		if !strings.Contains(key, "/") {
			key = string(device.DriverName) + "/" + key
		}
		if seen[key] {
			errs = append(errs, field.Duplicate(path, key))
		}
		seen[key] = true
	}
	for k, selector := range device.AttributeSelectors {
		path := path.Child("attributeSelectors").Index(k)
		unique(selector.Key, path)
		errs = append(errs, attributeValueErrors(selector.Value, path.Child("value"))...)
	}
	for k, selector := range device.CapacitySelectors {
		unique(selector.Key, path.Child("capacitySelectors").Index(k))
	}
	return errs
}

func attributeValueErrors(value *v1alpha1.AttributeValue, path *field.Path) (errs field.ErrorList) {
	const exactlyOne = "set exactly one of boolValue, intValue, stringValue and versionValue"
	if value == nil || *value == (v1alpha1.AttributeValue{}) {
		return field.ErrorList{field.Required(path, exactlyOne)}
	}
	if countTrue(value.BoolValue != nil, value.IntValue != nil, value.StringValue != nil, value.VersionValue != nil) > 1 {
		errs = append(errs, field.Invalid(path, "several values", exactlyOne))
	}
	if value.VersionValue != nil {
		if _, err := semver.Parse(*value.VersionValue); err != nil {
			errs = append(errs, field.Invalid(path, *value.VersionValue, "versionValue must be a semantic version such as 1.2.3"))
		}
	}
	return errs
}
