package helm

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/platform/images"
)

// datedKind is one of Kubernetes' own, which knows the release that brought it.
type datedKind interface {
	metav1.Object
	APILifecycleIntroduced() (major, minor int)
}

// servedAPIs lists what a minor version of Kubernetes serves by default, such as policy/v1 and
// policy/v1/PodDisruptionBudget. Without a cluster, Helm would offer no kind, and every version that there has ever been.
func servedAPIs(minor string) []string {
	wanted, _ := strconv.Atoi(minor) // the command has refused a version that it does not know
	// The scheme lacks this group alone.
	apis := []string{"apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService"}
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		dated, isKind := reflect.New(goType).Interface().(datedKind)
		// No beta version has been on by default since 1.32.
		if !isKind || kind.Version != "v1" && kind.Version != "v2" {
			continue
		}
		if _, since := dated.APILifecycleIntroduced(); since <= wanted {
			apis = append(apis, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
		}
	}
	slices.Sort(apis)
	return slices.Compact(apis)
}

// fittingKubernetes is the default version or, if a chart's kubeVersion rules that out, the newest that it allows.
func fittingKubernetes(constraint string) string {
	fits := func(version string) bool { return chartutil.IsCompatibleRange(constraint, "v"+version+".0") }
	fitting := lists.Where(images.KubernetesVersions(), fits)
	if len(fitting) == 0 || fits(images.DefaultKubernetes()) {
		return images.DefaultKubernetes()
	}
	return fitting[len(fitting)-1]
}

func withVersionHint(err error) error {
	if strings.Contains(err.Error(), "chart requires kubeVersion") {
		return fmt.Errorf("%w; choose another version with --k8s", err)
	}
	return err
}
