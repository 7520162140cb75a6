package kustomize

import (
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/operator/install"
)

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
	return redactor.Error(err, install.KustomizeRewordings...)
}
