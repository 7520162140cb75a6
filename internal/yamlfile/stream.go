package yamlfile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/hookproof/hookproof/internal/objects"
)

// withPlainSeparators rewrites those that kubectl's reader would miss, and so lose a document: after a lone CR,
// after the byte order mark of a file that was appended, and YAML's marker for the end of a document.
func withPlainSeparators(text string) string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	text = strings.ReplaceAll(text, "\n\ufeff", "\n")
	return strings.ReplaceAll(text, "\n...\n", "\n---\n")
}

// EachManifestOf visits the manifests of a stream, which errors call name. kubectl's decoder says what the objects are.
// Our parser only says where they are written, and holds the stream to the limits.
func EachManifestOf(name string, stream io.Reader, visit func(Manifest) error) error {
	data, err := readLimited(name, transform.NewReader(stream, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return err
	}
	p := newParser(name, mayRepeatInManifest)
	pieces := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(withPlainSeparators(string(data)))))
	for {
		piece, err := pieces.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return located(name, p.linesBefore, err)
		}
		manifests, err := p.manifests(piece)
		if err != nil {
			return err
		}
		for _, manifest := range manifests {
			if err := visit(manifest); err != nil {
				return err
			}
		}
		p.linesBefore++ // the separator
	}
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
