package validation

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hookproof/hookproof/reference-operator/api/v1alpha1"
)

var noProxyItem = regexp.MustCompile(`^(` +
	`[A-Za-z0-9.-]+` + // a host, a domain or a bare IPv4 address
	`|(\d{1,3}\.){3}\d{1,3}(:\d+|/\d{1,2})` +
	`|\[[0-9A-Fa-f:]+\](:\d+|/\d{1,3})?` +
	`)$`)

func cacheErrors(cache, old *v1alpha1.NIMCache) (errs field.ErrorList) {
	spec, path := &cache.Spec, field.NewPath("nimcache", "spec")
	if ngc := spec.Source.NGC; ngc != nil {
		errs = append(errs, ngcErrors(ngc, path.Child("source", "ngc"))...)
	}
	// Not semantic equality: an empty map of annotations counts as content here.
	if reflect.ValueOf(spec.Storage.PVC).IsZero() {
		errs = append(errs, field.Required(path.Child("storage"), "set pvc"))
	} else {
		errs = append(errs, pvcErrors(spec.Storage.PVC, path.Child("storage", "pvc"))...)
	}
	if spec.Proxy != nil {
		errs = append(errs, proxyErrors(spec.Proxy, path.Child("proxy"))...)
	}
	if old != nil && !equality.Semantic.DeepEqual(cache.Spec, old.Spec) {
		errs = append(errs, field.Forbidden(path, "cannot be changed; make a new NIMCache"))
	}
	return errs
}

func ngcErrors(ngc *v1alpha1.NGCSource, path *field.Path) (errs field.ErrorList) {
	if ngc.AuthSecret == "" {
		errs = append(errs, field.Required(path.Child("authSecret"), ""))
	}
	if ngc.ModelPuller == "" {
		errs = append(errs, field.Required(path.Child("modelPuller"), ""))
	}
	if ngc.Model != nil {
		errs = append(errs, modelErrors(ngc.Model, path.Child("model"))...)
	}
	return errs
}

func modelErrors(model *v1alpha1.Model, path *field.Path) (errs field.ErrorList) {
	if len(model.Profiles) > 1 && slices.Contains(model.Profiles, "all") {
		errs = append(errs, field.Invalid(path.Child("profiles"), model.Profiles, `"all" must stand alone`))
	}
	for _, filter := range []struct {
		name string
		set  bool
	}{
		{"precision", model.Precision != ""},
		{"engine", model.Engine != ""},
		{"tensorParallelism", model.TensorParallelism != ""},
		{"qosProfile", model.QoSProfile != ""},
		{"gpus", len(model.GPUs) > 0},
		{"lora", model.LoRA != nil},
		{"buildable", model.Buildable != nil},
	} {
		if filter.set && len(model.Profiles) > 0 {
			errs = append(errs, field.Forbidden(path.Child(filter.name), "cannot be combined with profiles"))
		}
	}
	if supported := []string{"latency", "throughput"}; model.QoSProfile != "" && !slices.Contains(supported, model.QoSProfile) {
		errs = append(errs, field.NotSupported(path.Child("qosProfile"), model.QoSProfile, supported))
	}
	return errs
}

func proxyErrors(proxy *v1alpha1.Proxy, path *field.Path) (errs field.ErrorList) {
	for i, item := range strings.Split(proxy.NoProxy, ",") {
		if item = strings.TrimSpace(item); item != "" && !noProxyItem.MatchString(item) {
			errs = append(errs, field.Invalid(path.Child("noProxy").Index(i), item, "must be a host, a domain, an IP address or a CIDR range"))
		}
	}
	hasScheme := func(name, url string) {
		if url != "" && !strings.HasPrefix(url, "http://") && !strings.HasPrefix(url, "https://") {
			// The value stays out of the message, since it may hold a password.
			errs = append(errs, field.Invalid(path.Child(name), field.OmitValueType{}, "must begin with http:// or https://"))
		}
	}
	hasScheme("httpProxy", proxy.HTTPProxy)
	hasScheme("httpsProxy", proxy.HTTPSProxy)
	return errs
}
