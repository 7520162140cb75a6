package preflight

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/observe/inventory"
)

var (
	// placeholder is what envsubst, sed or a template engine was meant to replace. Kustomize's own $(NAME) is
	// not among them: one that is left over is the kustomization's fault.
	placeholder = regexp.MustCompile(`\$\{\w+[^}]*\}|\$[A-Z][A-Z_0-9]+|\{\{.*\}\}|<[A-Za-z][\w -]*>|__[A-Z][A-Z_0-9]*__|^[A-Z0-9]+(_[A-Z0-9]+)+$`)
	// strictField matches the JSON pointers of fields in which no such text can be meant. A script or an argument may have any.
	strictField = regexp.MustCompile(`^/metadata/(name|namespace)$|/clientConfig/(caBundle|url|service/(name|namespace))$|^/subjects/\d+/namespace$|` +
		`^/spec/(caBundle|secretName|dnsNames/\d+)$|[cC]ontainers/\d+/image$|/secret/secretName$`)
)

// findPlaceholders finds manifests that are templates for a script.
func (f *flight) findPlaceholders(shipped []*unstructured.Unstructured) {
	if f.isBundle() {
		return // OLM replaces a bundle's namespaces and caBundles
	}
	for _, object := range shipped {
		if !inventory.IsPlatformGroup(object.GroupVersionKind().Group) {
			continue
		}
		var found, operations []string
		objects.Walk("", object.Object, func(pointer string, value any) bool {
			text, _ := value.(string)
			if match := placeholderIn(object, pointer, text); match != "" {
				found, operations = append(found, match), append(operations, f.operationFor(pointer))
			}
			return !strings.HasSuffix(pointer, "/openAPIV3Schema") // a CRD's schemas are large
		})
		if len(found) == 0 {
			continue
		}
		problem := fmt.Sprintf("%s %s still has %s, which a script was meant to fill in; if its file is no part of the install, leave that out, and otherwise add:",
			object.GetKind(), object.GetName(), strings.Join(slices.Compact(slices.Sorted(slices.Values(found))), " and "))
		paste := fmt.Sprintf("install:\n  patches:\n    - kind: %s\n      name: %q\n      patch: |\n        %s", object.GetKind(), object.GetName(), strings.Join(operations, "\n        "))
		f.lack(problem, paste, "install")
	}
}

func placeholderIn(object *unstructured.Unstructured, pointer, text string) string {
	isSecretData := object.GetKind() == secret && strings.HasPrefix(pointer, "/data/")
	switch {
	case isSecretData && strings.HasPrefix(text, "${"): // anything else might be a password that was not encoded
		return placeholder.FindString(text)
	case pointer == "/metadata/name" && strings.Contains(object.GetAPIVersion(), "rbac"): // a role may have any name
		return ""
	case strictField.MatchString(pointer):
		return placeholder.FindString(text)
	}
	return ""
}

// operationFor takes a caBundle out, since whoever owns the certificate has to fill that.
func (f *flight) operationFor(pointer string) string {
	value := anyValue
	switch {
	case strings.HasSuffix(pointer, "/caBundle"):
		return fmt.Sprintf("- {op: remove, path: %q}", pointer)
	case strings.HasSuffix(pointer, "/namespace") && !placeholder.MatchString(f.Path.Describe().Namespace):
		value = f.Path.Describe().Namespace
	}
	return fmt.Sprintf("- {op: replace, path: %q, value: %q}", pointer, value)
}
