package yamlfile

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/hookproof/hookproof/internal/model/objects"
)

// withPlainSeparators rewrites those that kubectl's reader would miss, and so lose a document: after a lone CR,
// after the byte order mark of a file that was appended, and YAML's marker for the end of a document.
func withPlainSeparators(text string) string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	text = strings.ReplaceAll(text, "\n\ufeff", "\n")
	return strings.ReplaceAll(text, "\n...\n", "\n---\n")
}

var (
	// separator ends where a document begins. That may be on the same line, which kubectl's reader refuses.
	separator = regexp.MustCompile(`(?m)^---(?:[\t\pZ]*(?:#.*)?$|[ \t]+)`)
	// directives stand above a separator, perhaps with comments between them.
	directives = regexp.MustCompile(`(?m)^(?:%(?:YAML[ \t]+1\.1\b|TAG[ \t]).*\n(?:[ \t]*(?:#.*)?\n)*)+---`)
)

// withoutDirectives empties lines such as %YAML 1.1, which kubectl's decoder would take for a document.
func withoutDirectives(text string) string {
	return directives.ReplaceAllStringFunc(text, func(lines string) string {
		return strings.Repeat("\n", strings.Count(lines, "\n")) + "---"
	})
}

// EachManifestOf visits the manifests of a stream, which errors call name. kubectl's decoder says what the objects are.
// Our parser only says where they are written, and holds the stream to the limits.
func EachManifestOf(name string, stream io.Reader, visit func(Manifest) error) error {
	data, err := readLimited(name, transform.NewReader(stream, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return err
	}
	p := newParser(name, mayRepeatInManifest)
	for _, piece := range separator.Split(withoutDirectives(withPlainSeparators(string(data))), -1) {
		piece, startsOnNextLine := strings.CutPrefix(piece, "\n")
		if startsOnNextLine {
			p.linesBefore++
		}
		manifests, err := p.manifests([]byte(piece))
		if err != nil {
			return err
		}
		for _, manifest := range manifests {
			if err := visit(manifest); err != nil {
				return err
			}
		}
	}
	return nil
}

// mayRepeatInManifest lets the last of two keys count, as kubectl does, unless that would lose a whole object or a case's expectation.
func mayRepeatInManifest(key string) bool { return key != "apiVersion" && !isOurs(key) }

func isOurs(name string) bool { return strings.HasPrefix(name, "hookproof/") }

// manifests reads the text between two separators: one YAML document, or JSON objects one after another.
// It leaves out hookproof's own files, such as a scenario or a report that lies among the manifests.
func (p *parser) manifests(rest []byte) (manifests []Manifest, _ error) {
	for content, decodeErr := range objects.Documents(rest) {
		// The decoder returns JSON as it is written.
		text := rest
		if start := len(rest) - len(bytes.TrimLeft(rest, " \t\n")); decodeErr == nil && bytes.HasPrefix(rest[start:], content) {
			text = rest[:start+len(content)]
		}
		documents, err := p.parse(text)
		if err != nil || decodeErr != nil || len(documents) == 0 {
			return nil, cmp.Or(err, located(p.file, p.linesBefore, cmp.Or(decodeErr, errors.New("not a manifest"))))
		}
		object := &unstructured.Unstructured{}
		_ = json.Unmarshal(content, &object.Object) // what is no mapping is refused for its missing kind
		objects.Flatten(object, func(item *unstructured.Unstructured, path []string) {
			if !isOurs(item.GetAPIVersion()) {
				manifests = append(manifests, Manifest{documents[0].At(path...), item})
			}
		})
		p.linesBefore += bytes.Count(text, []byte("\n"))
		rest = rest[len(text):]
	}
	_, err := p.parse(rest) // it holds no object, unless the decoder has passed one over
	p.linesBefore += bytes.Count(rest, []byte("\n"))
	return manifests, err
}
