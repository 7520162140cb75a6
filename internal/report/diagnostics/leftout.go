package diagnostics

import (
	"encoding/base64"
	"fmt"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/redact"
)

const (
	leftOut = "left out"
	// longestAnnotation has room for a name or a digest. Tools keep copies of an object in longer ones, often compressed.
	longestAnnotation = 128
)

// copyOfValues matches a text of JSON or YAML that has environment values or a Secret's data in it.
var copyOfValues = regexp.MustCompile(`\b(env|data|stringData)\\*"?:\s*[-\[{]`)

// leaveOutValues takes from an object all that may hold a secret, whatever its name.
func leaveOutValues(object *unstructured.Unstructured) {
	object.SetManagedFields(nil)
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	redact.EachVariable(object.Object, func(variable map[string]any) { variable["value"] = leftOut })
	leaveOutCopies("", object.Object)
	if object.GetKind() == "Secret" {
		leaveOutData(object)
	}
	for _, entry := range objects.ItemsAt(object.Object, "webhooks") {
		// It may be somebody else's, with a token in its path.
		if target := objects.MapAt(entry, "clientConfig"); target["url"] != nil {
			target["url"] = leftOut
		}
	}
}

// leaveOutCopies finds the texts that hold another object, such as an annotation or a step of an InstallPlan.
func leaveOutCopies(name string, value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			leaveOutCopies(name, item)
		}
	case map[string]any:
		for key, item := range value {
			text, _ := item.(string)
			isLongAnnotation := name == "annotations" && len(text) > longestAnnotation
			// A message says why something failed, so it is left to the redactor.
			if isLongAnnotation || key != "message" && copyOfValues.MatchString(text) {
				value[key] = fmt.Sprintf("%s: %d bytes", leftOut, len(text))
			}
			leaveOutCopies(key, item)
		}
	}
}

// leaveOutData leaves the keys' names and sizes.
func leaveOutData(secret *unstructured.Unstructured) {
	data, _ := secret.Object["data"].(map[string]any)
	for key, value := range data {
		text, _ := value.(string)
		decoded, _ := base64.StdEncoding.DecodeString(text) // the API server wrote it
		if certificates := pki.Parse(decoded); len(certificates) > 0 {
			data[key] = "left out: the certificates " + pki.Describe(certificates...)
			continue
		}
		data[key] = fmt.Sprintf("left out: %d bytes", len(decoded))
	}
}
