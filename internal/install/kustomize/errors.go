package kustomize

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/redact"
)

// rewordings are for the errors that quote a generator's literals, a line of its env file, or a whole patch.
var rewordings = []redact.Rewording{
	{Pattern: regexp.MustCompile(`(?s)literal sources \[.*, expected key=value`), With: "one of a generator's literals is not of the form key=value"},
	{Pattern: regexp.MustCompile(`line \[[\d ]*\] has invalid utf8 bytes : .*`), With: "a line is not UTF-8"},
	{Pattern: regexp.MustCompile(`(?s)(merging from generator) &\{.*?\}: (id |behavior |found multiple |namespace )`), With: "$1: $2"},
	{Pattern: regexp.MustCompile("(?s)(trouble configuring builtin \\w+) with config: `\n.*\n`"), With: "$1"},
	{Pattern: regexp.MustCompile(`\[patch: "(?:[^"\\]|\\.)*"\]`), With: "[an inline patch]"},
}

// recorder keeps the files that a build reads, since a build that fails gives no Secret to learn from.
type recorder struct {
	filesys.FileSystem
	files map[string][]byte
}

func (r recorder) ReadFile(name string) ([]byte, error) {
	content, err := r.FileSystem.ReadFile(name)
	r.files[name] = content
	return content, err
}

// withoutValues returns a build's error without the values of its generators and Secrets.
func (r recorder) withoutValues(err error) error {
	var redactor redact.Redactor
	for name, content := range r.files {
		manifests, _ := objects.Parse(content) // not every file has any
		redactor.LearnFrom(manifests...)
		var kustomization types.Kustomization
		if yaml.Unmarshal(content, &kustomization) != nil {
			continue
		}
		for _, generator := range kustomization.SecretGenerator {
			for _, literal := range generator.LiteralSources {
				redactor.Learn([]byte(literal))
			}
			for _, source := range slices.Concat(generator.EnvSources, generator.FileSources) {
				file := source[strings.Index(source, "=")+1:] // a key may come first
				redactor.Learn(r.files[filepath.Join(filepath.Dir(name), file)])
			}
		}
	}
	return redactor.Error(err, rewordings...)
}
