package scenario

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/hookproof/hookproof/internal/model/yamlfile"
)

// paths names the install paths that are given.
func (i *Install) paths() (given []string) {
	for path, isGiven := range map[string]bool{
		"helm": i.Helm != nil, "kustomize": i.Kustomize != nil, "olm": i.OLM != nil, "manifests": i.Manifests != nil, "existing": i.Existing != nil,
	} {
		if isGiven {
			given = append(given, path)
		}
	}
	return given
}

func (i *Install) complete(at yamlfile.Document) error {
	var errs []error
	// `existing:` with nothing under it says all that there is to say.
	if _, written := at.Find("existing"); written && i.Existing == nil {
		i.Existing = &Existing{}
	}
	switch {
	case len(i.paths()) != 1:
		errs = append(errs, at.Errorf("install needs exactly one of helm, kustomize, olm, manifests and existing"))
	case i.Helm != nil:
		errs = append(errs, i.Helm.complete(at.At("helm")))
	case i.Kustomize != nil:
		errs = append(errs, resolve(at.At("kustomize", "path"), "path", &i.Kustomize.Path))
	case i.OLM != nil:
		errs = append(errs, i.OLM.complete(at.At("olm")))
	case i.Existing != nil && i.Namespace == "":
		errs = append(errs, at.Errorf("an existing operator needs install.namespace, where its webhooks' Services are"))
	case i.Manifests != nil && len(i.Manifests) == 0:
		errs = append(errs, at.At("manifests").Errorf("manifests lists no file"))
	}
	errs = append(errs, resolveAll(at.At("manifests"), "manifest", i.Manifests))
	if i.Namespace != "" {
		errs = append(errs, dnsLabel(at.At("namespace"), "namespace", i.Namespace))
	}
	errs = append(errs, annotationKeys(at.At("namespaceAnnotations"), i.NamespaceAnnotations))
	for n, patch := range i.Patches {
		if patch.Kind == "" || patch.Patch == "" {
			errs = append(errs, at.At("patches", strconv.Itoa(n)).Errorf("a patch needs kind and patch"))
		}
	}
	return yamlfile.JoinSome(errs...)
}

func (h *Helm) complete(at yamlfile.Document) error {
	errs := []error{resolveAll(at.At("valuesFiles"), "values file", h.ValuesFiles)}
	if !h.IsRemote() || h.Chart == "" {
		errs = append(errs, resolve(at.At("chart"), "chart", &h.Chart))
	}
	if !h.IsRemote() && h.Version != "" {
		errs = append(errs, at.At("version").Errorf("version is for a chart from a repository or a registry; Helm's own is helmVersion"))
	}
	if !slices.Contains([]int{0, 3, 4}, h.HelmVersion) {
		errs = append(errs, at.At("helmVersion").Errorf("helmVersion is %d; it must be 3 or 4", h.HelmVersion))
	}
	return yamlfile.JoinSome(errs...)
}

func (o *OLM) complete(at yamlfile.Document) error {
	if o.Image == "" {
		return resolve(at.At("bundle"), "bundle", &o.Bundle)
	} else if o.Bundle != "" {
		return at.Errorf("olm takes one of bundle and image")
	}
	if _, err := name.ParseReference(o.Image); err != nil {
		return at.At("image").Errorf("%w", err)
	}
	return nil
}

// standsForAnImage matches what a manifest has where ko or a script puts the image: an import path, IMAGE or ${IMAGE}.
var standsForAnImage = regexp.MustCompile(`^ko://|^\$?[{(]?[A-Z_][A-Z0-9_]*[})]?$`)

func (i *Image) complete(at yamlfile.Document) error {
	if _, err := name.ParseReference(i.Name); err != nil && !standsForAnImage.MatchString(i.Name) {
		return at.At("name").Errorf("an image's name must be a repository and a tag or a digest: %w", err)
	}
	sources := slices.DeleteFunc([]string{i.Go, i.Dockerfile, i.Archive, i.Local}, func(source string) bool { return source == "" })
	hasGoFields := i.LDFlags != "" || i.Tags != "" || i.With != nil
	switch {
	case len(sources) > 1, hasGoFields && i.Go == "", i.Context != "" && i.Dockerfile == "":
		return at.Errorf("an image takes one of go (with ldflags, tags and with), dockerfile (with context), archive and local")
	case i.Go != "":
		return yamlfile.JoinSome(resolve(at.At("go"), "Go package", &i.Go), i.With.complete(at.At("with")))
	case i.Archive != "":
		return resolve(at.At("archive"), "archive", &i.Archive)
	case i.Dockerfile != "":
		i.Context = cmp.Or(i.Context, filepath.Dir(i.Dockerfile))
		return cmp.Or(resolve(at.At("dockerfile"), "Dockerfile", &i.Dockerfile), resolve(at.At("context"), "context", &i.Context))
	}
	i.Local = cmp.Or(i.Local, i.Name)
	return nil
}

var numericUser = regexp.MustCompile(`^(\d+(:\d+)?)?$`)

func (c *Contents) complete(at yamlfile.Document) error {
	if c == nil {
		return nil
	}
	errs := []error{resolveEach(at.At("programs"), "Go package", c.Programs), resolveEach(at.At("files"), "file", c.Files)}
	for i, folder := range c.Folders {
		errs = append(errs, pathInImage(at.At("folders", strconv.Itoa(i)), folder))
	}
	for i, part := range c.Lacks {
		if part != TimeZones && part != RootCertificates {
			errs = append(errs, at.At("lacks", strconv.Itoa(i)).Errorf("lacks has %q; it takes %s and %s", part, TimeZones, RootCertificates))
		}
	}
	if c.WorkDir != "" {
		errs = append(errs, pathInImage(at.At("workDir"), c.WorkDir))
	}
	if !numericUser.MatchString(c.User) {
		errs = append(errs, at.At("user").Errorf("user is %q; an image from Go knows no names, so give a number", c.User))
	}
	return yamlfile.JoinSome(errs...)
}

// resolveEach is resolve for the sources of paths in an image.
func resolveEach(at yamlfile.Document, what string, sources map[string]string) error {
	var errs []error
	for _, target := range slices.Sorted(maps.Keys(sources)) {
		source := sources[target]
		errs = append(errs, pathInImage(at.At(target), target), resolve(at.At(target), what, &source))
		sources[target] = source
	}
	return yamlfile.JoinSome(errs...)
}

func pathInImage(at yamlfile.Document, target string) error {
	if !path.IsAbs(target) {
		return at.Errorf("%q is a path in the image, so it must begin with a slash", target)
	}
	return nil
}
