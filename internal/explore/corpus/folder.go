package corpus

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/host/cache"
	"github.com/hookproof/hookproof/internal/model/redact"
)

const (
	header      = "apiVersion: hookproof/v1\nkind: CorpusEntry\n"
	maxFileSize = 1 << 20
)

// Load reads a folder that Save has filled. It ignores files that are not named *.yaml, and a missing folder is an empty corpus.
func Load(dir string) (*Corpus, error) {
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	corpus := &Corpus{}
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".yaml" || strings.HasPrefix(file.Name(), ".") {
			continue
		}
		// Two branches may each have filled it, and be merged.
		if len(corpus.Entries) == 2*MaxEntries {
			return nil, fmt.Errorf("%s has more than the limit of %d entries; delete some", dir, 2*MaxEntries)
		}
		path := filepath.Join(dir, file.Name())
		entry, err := read(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		corpus.add(entry)
	}
	return corpus, nil
}

var kindName = regexp.MustCompile(`^[\w-]+$`)

func read(path string) (*Entry, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileSize {
		return nil, errors.New("it is larger than the limit of 1 MiB")
	}
	content, err := yaml.YAMLToJSONStrict(text)
	if err != nil {
		return nil, err
	}
	stored := struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Entry
	}{}
	err = json.Unmarshal(content, &stored) // which keeps whole numbers whole
	switch {
	case stored.APIVersion != "hookproof/v1" || stored.Kind != "CorpusEntry":
		return nil, errors.New("it is no CorpusEntry of hookproof/v1; give the corpus a folder of its own")
	case err != nil:
		return nil, err
	case stored.Object == nil && stored.OldObject == nil:
		return nil, errors.New("it has neither object nor oldObject")
	}
	for _, object := range []unstructured.Unstructured{{Object: stored.Object}, {Object: stored.OldObject}} {
		if object.Object != nil && (object.GetAPIVersion() == "" || !kindName.MatchString(object.GetKind())) {
			return nil, errors.New("each of its objects needs apiVersion and kind")
		}
	}
	stored.file, stored.isSaved = path, true
	return &stored.Entry, nil
}

// Save writes a file for each entry that is new or has a new answer, and deletes nothing. A file is named after its request.
func (c *Corpus) Save(dir string, redactor *redact.Redactor) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	standIns := redactor.StandIns()
	for _, entry := range c.Entries {
		if entry.isSaved && filepath.Dir(entry.file) == filepath.Clean(dir) {
			continue
		}
		clean := entry.withoutSecrets(redactor, standIns)
		text, err := yaml.Marshal(clean)
		if err != nil {
			return err
		}
		if filepath.Dir(entry.file) != filepath.Clean(dir) || entry.file == "" {
			entry.file = filepath.Join(dir, clean.key()+".yaml")
		}
		err = cache.Write(entry.file, func(out io.Writer) error {
			_, err := io.WriteString(out, header+string(text))
			return err
		})
		if err != nil {
			return err
		}
		entry.isSaved = true
	}
	return nil
}
