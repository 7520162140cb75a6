package validation

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hookproof/hookproof/reference-operator/api/v1alpha1"
)

var accessModes = []string{"", "ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"}

func serviceStorageErrors(storage v1alpha1.ServiceStorage, path *field.Path) (errs field.ErrorList) {
	if limit := storage.SharedMemorySizeLimit; limit != nil && limit.Sign() <= 0 {
		errs = append(errs, field.Invalid(path.Child("sharedMemorySizeLimit"), limit.String(), "must be above zero"))
	}
	usesPVC := !equality.Semantic.DeepEqual(storage.PVC, v1alpha1.PVC{})
	const exactlyOne = "set exactly one of nimCache, pvc, emptyDir and hostPath"
	sources := countTrue(usesPVC, storage.NIMCache != v1alpha1.CacheReference{}, storage.EmptyDir != nil,
		storage.HostPath != nil && *storage.HostPath != "")
	if sources == 0 {
		errs = append(errs, field.Required(path, exactlyOne))
	} else if sources > 1 {
		errs = append(errs, field.Invalid(path, "several sources", exactlyOne))
	}
	if storage.NIMCache.Profile != "" && storage.NIMCache.Name == "" {
		errs = append(errs, field.Required(path.Child("nimCache", "name"), "needed with a profile"))
	}
	if usesPVC {
		errs = append(errs, pvcErrors(storage.PVC, path.Child("pvc"))...)
	}
	return errs
}

func pvcErrors(pvc v1alpha1.PVC, path *field.Path) (errs field.ErrorList) {
	if !on(pvc.Create) && pvc.Name == "" {
		errs = append(errs, field.Required(path.Child("name"), "needed unless create is true"))
	}
	if !slices.Contains(accessModes, pvc.VolumeAccessMode) {
		errs = append(errs, field.Invalid(path.Child("volumeAccessMode"), pvc.VolumeAccessMode,
			"must be ReadWriteOnce, ReadOnlyMany, ReadWriteMany or ReadWriteOncePod"))
	}
	return errs
}
