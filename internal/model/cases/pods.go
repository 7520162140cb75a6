package cases

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/yamlfile"
)

// templates has the path of the pod's template in each kind of workload.
var templates = map[string][]string{
	"Deployment.apps": {"spec", "template"}, "StatefulSet.apps": {"spec", "template"}, "DaemonSet.apps": {"spec", "template"},
	"ReplicaSet.apps": {"spec", "template"}, "Job.batch": {"spec", "template"}, "CronJob.batch": {"spec", "jobTemplate", "spec", "template"},
}

// LoadPods makes a case of the pod of each workload in some files and folders. It passes over their other objects.
func LoadPods(paths []string) ([]*Case, error) {
	return load(paths, "workload with a pod's template", func(manifest yamlfile.Manifest) ([]*Case, error) {
		workload, err := manifest.Sample()
		if err != nil {
			return nil, err
		}
		pod := podOf(workload)
		if pod == nil {
			return nil, nil
		}
		parsed, err := parse(pod, manifest.Document)
		return []*Case{parsed}, err
	})
}

// podOf returns the pod that a workload's controller would make, or nil for another object.
func podOf(workload *unstructured.Unstructured) *unstructured.Unstructured {
	path, isWorkload := templates[workload.GroupVersionKind().GroupKind().String()]
	template, _, _ := unstructured.NestedMap(workload.Object, path...)
	spec, hasSpec := template["spec"].(map[string]any)
	if !isWorkload || !hasSpec {
		return nil
	}
	// The API server refuses a pod whose ServiceAccount is missing, and the cases' namespace has only the default one.
	delete(spec, "serviceAccountName")
	delete(spec, "serviceAccount")
	addClaims(spec, workload)
	metadata, hasMetadata := template["metadata"].(map[string]any)
	if !hasMetadata {
		metadata = map[string]any{}
	}
	delete(metadata, "name")
	metadata["generateName"] = strings.TrimSuffix(cmp.Or(workload.GetName(), workload.GetGenerateName()), "-") + "-"
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}}
}

// addClaims gives a StatefulSet's pod the volumes that its containers mount.
func addClaims(spec map[string]any, workload *unstructured.Unstructured) {
	for _, claim := range objects.ItemsAt(workload.Object, "spec", "volumeClaimTemplates") {
		name := objects.TextAt(claim, "metadata", "name")
		volumes, _ := spec["volumes"].([]any)
		volumes = slices.DeleteFunc(volumes, func(volume any) bool { return nameOf(volume) == name })
		spec["volumes"] = append(volumes, map[string]any{"name": name, "persistentVolumeClaim": map[string]any{"claimName": name}})
	}
}
