package cases

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/host/spelling"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/yamlfile"
)

const prefix = "hookproof/"

var annotations = []string{"expect", "fields", "message", "warnings", "defaults", "update-of", "kubernetes",
	"operation", "subresource", "namespace", "namespace-labels", "removes", "keeps"}

func parse(object *unstructured.Unstructured, document yamlfile.Document) (*Case, error) {
	parsed := &Case{Position: document.Position(), Object: object, Expect: Accepted}
	if err := misplacedExpectation(object, document); err != nil {
		return nil, err
	}
	if err := parsed.takeAnnotations(document); err != nil {
		return nil, err
	}
	switch hasReason := len(parsed.Fields) > 0 || parsed.Message != ""; {
	case parsed.Expect != Accepted && !hasReason:
		return nil, document.Errorf("%s needs %sfields or %smessage: a broken webhook can refuse everything", parsed, prefix, prefix)
	case parsed.Expect == Accepted && hasReason:
		return nil, document.Errorf("%s has fields or a message, so it needs %sexpect: denied or refused", parsed, prefix)
	case parsed.Expect != Accepted && parsed.Defaults != nil:
		return nil, document.Errorf("%s has defaults, which only an accepted case gets", parsed)
	case (parsed.Expect != Accepted || parsed.Deletes) && len(parsed.Removes)+len(parsed.Keeps) > 0:
		return nil, document.Errorf("%s has removes or keeps, which are for an object that is accepted and returned", parsed)
	case parsed.Deletes && (parsed.updateOf != "" || parsed.Subresource != "" || parsed.Defaults != nil):
		return nil, document.Errorf("%s is a deletion, so it takes no update-of, subresource or defaults", parsed)
	case parsed.Subresource != "" && parsed.updateOf == "":
		return nil, document.Errorf("%s goes to a subresource, so it needs %supdate-of to name the case that has it", parsed, prefix)
	case parsed.updateOf != "" && parsed.Namespace != "":
		return nil, document.Errorf("%s goes where its base is; give that case the namespace", parsed)
	case parsed.NamespaceLabels != nil && parsed.Namespace == "":
		return nil, document.Errorf("%s has namespace-labels, so it needs %snamespace", parsed, prefix)
	}
	if parsed.Deletes {
		parsed.Base = &Case{Position: parsed.Position, Object: object, Expect: Accepted, Namespace: parsed.Namespace, NamespaceLabels: parsed.NamespaceLabels}
	}
	return parsed, nil
}

// takeAnnotations moves the expectations off the object, so that the operator never sees them.
func (c *Case) takeAnnotations(document yamlfile.Document) error {
	all := objects.MapAt(c.Object.Object, "metadata", "annotations")
	for _, key := range slices.Sorted(maps.Keys(all)) {
		name, ours := strings.CutPrefix(key, prefix)
		if !ours {
			continue
		}
		c.isAnnotated = true
		at, written := document.Find("metadata", "annotations", key)
		value, isText := all[key].(string)
		if written && !isText && at.Node.Value != "" {
			value, isText = at.Node.Value, true // 1.30 as it was typed, and not the number 1.3
		}
		if !isText {
			return at.Errorf("%s must be text; put it in quotes", key)
		}
		if err := c.set(name, strings.TrimSpace(value)); err != nil {
			return at.Errorf("%w", err)
		}
		if delete(all, key); len(all) == 0 {
			unstructured.RemoveNestedField(c.Object.Object, "metadata", "annotations")
		}
	}
	return nil
}

func (c *Case) set(name, value string) (err error) {
	switch name {
	case "expect":
		c.Expect = Verdict(value)
		if !slices.Contains([]Verdict{Accepted, Denied, Refused}, c.Expect) {
			return fmt.Errorf("%sexpect is %q; write denied if the webhook must turn the object away, refused if the schema must, or accepted", prefix, value)
		}
	case "fields":
		c.Fields = strings.Fields(strings.ReplaceAll(value, ",", " "))
	case "message":
		c.Message = value
	case "warnings":
		c.NoWarnings = value == "none"
		if !c.NoWarnings {
			c.Warnings = strings.Split(value, "\n")
		}
	case "defaults":
		data, err := yaml.YAMLToJSONStrict([]byte(value))
		if err != nil || json.Unmarshal(data, &c.Defaults) != nil || len(c.Defaults) == 0 {
			return fmt.Errorf("%sdefaults must be part of an object, such as \"spec: {replicas: 1}\"", prefix)
		}
	case "update-of":
		c.updateOf = value
	case "operation":
		c.Deletes = strings.EqualFold(value, "delete")
		if !c.Deletes {
			return fmt.Errorf("%soperation is %q; write delete, or leave it out: a case is a creation, or with update-of an update", prefix, value)
		}
	case "subresource":
		c.Subresource = value
		return isLabel(name, value)
	case "namespace":
		c.Namespace = value
		return isLabel(name, value)
	case "namespace-labels":
		if c.NamespaceLabels, err = labels.ConvertSelectorToLabelsMap(value); err != nil {
			return fmt.Errorf("%snamespace-labels must be like \"team=a, tier=b\": %w", prefix, err)
		}
	case "removes":
		c.Removes, err = c.pathsOf(name, value)
	case "keeps":
		c.Keeps, err = c.pathsOf(name, value)
	case "kubernetes":
		return c.setVersions(value)
	default:
		return spelling.Unknown("annotation", name, annotations)
	}
	return err
}

func isLabel(annotation, value string) error {
	if len(validation.IsDNS1123Label(value)) > 0 {
		return fmt.Errorf("%s%s is %q; it must be 1 to 63 lower-case letters, digits and hyphens", prefix, annotation, value)
	}
	return nil
}

var versionRange = regexp.MustCompile(`^(?:>= *(\d{1,4}\.\d{1,4}))?[ ,]*(?:< *(\d{1,4}\.\d{1,4}))?$`)

func (c *Case) setVersions(value string) error {
	if only, err := version.ParseMajorMinor(value); err == nil && only.String() == value {
		c.since, c.below = only, only.AddMinor(1)
		return nil
	}
	match := versionRange.FindStringSubmatch(value)
	if match == nil || match[1]+match[2] == "" {
		return fmt.Errorf(`%skubernetes is %q; write "1.34", ">=1.34", "<1.34" or ">=1.32 <1.34"`, prefix, value)
	}
	// A bound that is absent does not parse, and stays nil.
	c.since, _ = version.ParseGeneric(match[1])
	c.below, _ = version.ParseGeneric(match[2])
	return nil
}
