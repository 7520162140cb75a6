package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/hookproof/hookproof/internal/model/yamlfile"
	"github.com/hookproof/hookproof/internal/operator/install/all"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Request is what the user names.
type Request struct {
	// Paths are at most one chart, kustomization or bundle, and any files and folders of manifests.
	Paths []string
	// Set and ValuesFiles are for a chart, as for Helm.
	Set, ValuesFiles []string
	// Kubernetes is the minor version that a chart sees, or nothing.
	Kubernetes string
}

// sources are a request's paths, by the part that each plays.
type sources struct {
	spec scenario.Install
	// name is the package's path as it was given, and location its place on this host, if it has one.
	name, location string
	// locations are those of all the paths.
	locations []string
	// beside are the manifests that were named with a package of another form.
	beside     []string
	passedOver []passedOver
}

// passedOver is a file among the manifests that is not installed.
type passedOver struct {
	File, Because string
	IsTemplate    bool
}

func sourcesOf(request Request) (s sources, err error) {
	var plain []string
	hasPackage := false
	for i, path := range request.Paths {
		spec, location, err := all.Recognise(path)
		if err != nil {
			return s, err
		}
		isPackage := spec.Manifests == nil
		if isPackage && hasPackage {
			return s, fmt.Errorf("%s and %s are both packages, and a scenario installs one; run init for each", s.name, path)
		}
		if isPackage || i == 0 {
			s.spec, s.name, s.location, hasPackage = spec, path, location, isPackage
		}
		if !slices.Contains(s.locations, location) {
			s.locations, plain = append(s.locations, location), append(plain, spec.Manifests...)
		}
	}
	if plain, err = s.sift(plain); err != nil {
		return s, err
	}
	switch {
	case hasPackage:
		s.beside = plain
	case len(plain) > 0: // with none left, reading them says what is wrong
		s.spec.Manifests = plain
	}
	return s, s.addValues(request)
}

func (s *sources) addValues(request Request) error {
	chart := s.spec.Helm
	if chart == nil {
		if len(request.Set)+len(request.ValuesFiles) > 0 {
			return errors.New("--set and --values are for a chart")
		}
		return nil
	}
	chart.Set = request.Set
	for _, file := range request.ValuesFiles {
		absolute, err := filepath.Abs(file)
		if err != nil {
			return err
		}
		chart.ValuesFiles = append(chart.ValuesFiles, absolute)
	}
	return nil
}

// sift keeps a folder whole if all its files are manifests, and otherwise lists those that are.
func (s *sources) sift(paths []string) (kept []string, err error) {
	for _, path := range paths {
		files, err := yamlfile.Files(path)
		if err != nil {
			return nil, err
		}
		var usable []string
		for _, file := range files {
			if passed := whyNotInstalled(file); passed.Because != "" {
				s.passedOver = append(s.passedOver, passed)
			} else {
				usable = append(usable, file)
			}
		}
		if len(usable) == len(files) {
			usable = []string{path}
		}
		kept = append(kept, usable...)
	}
	return kept, nil
}

var (
	ofATool = regexp.MustCompile(`(?m)^\{?\s*"?apiVersion"?: *["']?(kind\.x-k8s\.io|kind\.sigs\.k8s\.io|k3d\.io|ctlptl\.dev|eksctl\.io|kubeadm\.k8s\.io|[\w.]+\.config\.k8s\.io|kuttl\.dev|chainsaw\.kyverno\.io|skaffold|hookproof)/`)
	// placeholder is in a field where the API server takes none. A script in a ConfigMap or a command may well have ${NAME}.
	placeholder = regexp.MustCompile(`"(namespace|caBundle)":"[^"]*(\$\{?\w|\{\{|<\w|__\w)|"metadata":\{[^{}]*"name":"[^"]*(\$\{?\w|\{\{)`)
)

// whyNotInstalled gives no reason for a manifest with a mistake, which is an error and nothing to pass over.
func whyNotInstalled(file string) passedOver {
	content := startOfFile(file)
	found, err := yamlfile.Objects([]string{file})
	isUTF8 := !bytes.ContainsRune(content, 0)
	switch {
	case len(found) <= 1 && ofATool.Match(content):
		return passedOver{File: file, Because: "configures a tool"}
	case err != nil && isUTF8 && !hasKind.Match(content):
		return passedOver{File: file, Because: "holds no manifest"}
	case err != nil && bytes.Contains(content, []byte("{{")), manifests(found).mention(placeholder.String()):
		return passedOver{File: file, Because: "is a template, with placeholders", IsTemplate: true}
	}
	return passedOver{}
}

var hasKind = regexp.MustCompile(`\bkind["']? *:`)
