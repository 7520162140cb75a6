// Package cases reads admission cases: ordinary manifests whose annotations say what to expect.
package cases

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/spelling"
	"github.com/hookproof/hookproof/internal/yamlfile"
)

const prefix = "hookproof/"

var annotations = []string{"expect", "fields", "message", "warnings", "defaults", "update-of", "kubernetes"}

// Verdict is how a request ended.
type Verdict string

// A case expects one of the first three.
const (
	Accepted   Verdict = "accepted"
	Denied     Verdict = "denied"  // by a webhook
	Refused    Verdict = "refused" // by the schema or its CEL rules
	CallFailed Verdict = "a failed webhook call"
	Panicked   Verdict = "a panic in the webhook"
	Other      Verdict = "another error"
)

// Case is one object, and what should happen when it is created or updated.
type Case struct {
	Position string // file:line
	Object   *unstructured.Unstructured
	Base     *Case // if set, Object is sent as an update of this case

	Expect     Verdict
	Fields     []string
	Message    string
	Warnings   []string
	NoWarnings bool
	Defaults   map[string]any

	updateOf     string
	since, below *version.Version
}

func (c *Case) String() string { return c.Object.GetKind() + "/" + c.Object.GetName() }

// Key tells the case from any other, by its content, wherever its file is.
func (c *Case) Key() string {
	sent := []any{c.Object.Object}
	if c.Base != nil {
		sent = append(sent, c.Base.Object.Object)
	}
	content, _ := json.Marshal(sent) // it came from JSON
	return fmt.Sprintf("%s#%.4x", c, sha256.Sum256(content))
}

// AppliesTo reports whether the case is for a Kubernetes version.
func (c *Case) AppliesTo(server *version.Version) bool {
	return (c.since == nil || server.AtLeast(c.since)) && (c.below == nil || server.LessThan(c.below)) &&
		(c.Base == nil || c.Base.AppliesTo(server))
}

// AppliesToSome reports whether any version meets the ranges of both the case and its base.
func (c *Case) AppliesToSome() bool {
	earliest := []*version.Version{version.MajorMinor(1, 0), c.since}
	if c.Base != nil {
		earliest = append(earliest, c.Base.since)
	}
	return slices.ContainsFunc(earliest, func(candidate *version.Version) bool { return candidate != nil && c.AppliesTo(candidate) })
}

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
	}
	return parsed, nil
}

// takeAnnotations moves the expectations off the object, so that the operator never sees them.
func (c *Case) takeAnnotations(document yamlfile.Document) error {
	field, _, _ := unstructured.NestedFieldNoCopy(c.Object.Object, "metadata", "annotations")
	all, _ := field.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		name, ours := strings.CutPrefix(key, prefix)
		if !ours {
			continue
		}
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

func (c *Case) set(name, value string) error {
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
		if c.NoWarnings = value == "none"; !c.NoWarnings {
			c.Warnings = strings.Split(value, "\n")
		}
	case "defaults":
		data, err := yaml.YAMLToJSONStrict([]byte(value))
		if err != nil || json.Unmarshal(data, &c.Defaults) != nil || len(c.Defaults) == 0 {
			return fmt.Errorf("%sdefaults must be part of an object, such as \"spec: {replicas: 1}\"", prefix)
		}
	case "update-of":
		c.updateOf = value
	case "kubernetes":
		return c.setVersions(value)
	default:
		return spelling.Unknown("annotation", name, annotations)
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
