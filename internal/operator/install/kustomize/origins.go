package kustomize

import (
	"cmp"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/model/yamlfile"
	"github.com/hookproof/hookproof/internal/operator/install"
)

// Origins has kustomize note them in a second build. For plain manifests the files are absolute.
func (p *path) Origins() (install.Origins, error) {
	origins := install.Origins{}
	for _, path := range p.spec.Manifests {
		err := yamlfile.EachManifest(path, func(manifest yamlfile.Manifest) error {
			object, err := manifest.Object()
			if err == nil {
				origins.Add(object, install.Origin{File: manifest.File, Line: manifest.Node.Line})
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if p.spec.Kustomize == nil {
		return origins, nil
	}
	noting := p.builder
	noting.notesOrigins = true
	annotated, err := noting.build(p.spec, "")
	for _, object := range annotated.objects {
		var origin resource.Origin
		if yaml.Unmarshal([]byte(object.GetAnnotations()["config.kubernetes.io/origin"]), &origin) == nil && origin.Repo == "" {
			origins.Add(object, install.Origin{File: cmp.Or(origin.Path, origin.ConfiguredIn)})
		}
	}
	return origins, err
}
