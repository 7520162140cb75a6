package generate

import "strings"

// Recreatable leaves out of an answer what the API server wrote and does not take back, so that it can be created again.
func Recreatable(object map[string]any) map[string]any {
	for _, name := range strings.Fields("uid resourceVersion generation creationTimestamp managedFields namespace") {
		object = Path{"metadata", name}.Without(object)
	}
	manual, _ := Path{"spec", "manualSelector"}.Get(object)
	if object["apiVersion"] == "batch/v1" && object["kind"] == "Job" && manual != true {
		object = Path{"spec", "selector"}.Without(object)
		for _, label := range []string{"controller-uid", "batch.kubernetes.io/controller-uid"} {
			object = Path{"metadata", "labels", label}.Without(Path{"spec", "template", "metadata", "labels", label}.Without(object))
		}
	}
	return Path{"status"}.Without(object)
}
