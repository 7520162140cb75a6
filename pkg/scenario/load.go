package scenario

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/host/spelling"
	"github.com/hookproof/hookproof/internal/model/yamlfile"
)

// Load reads and checks a scenario file. Errors name the file and the line.
func Load(path string) (*Scenario, error) {
	source, err := yamlfile.ReadOne(path, "Scenario")
	if err != nil {
		return nil, err
	}
	scenario := withDefaults(source)
	for _, release := range []yamlfile.Document{source, source.At("upgradeFrom")} {
		if values, given := release.Find("install", "helm", "values"); given {
			values.ReadAsValues()
		}
	}
	if err := source.DecodeStrict(scenario); err != nil {
		return nil, err
	}
	return scenario, scenario.Complete()
}

func withDefaults(source yamlfile.Document) *Scenario {
	return &Scenario{
		Revision: 1,
		Webhooks: true,
		Timeouts: Timeouts{Install: 3 * time.Minute, Converge: 2 * time.Minute, Repair: 30 * time.Second, Idle: 10 * time.Second},
		source:   source,
	}
}

// New begins a scenario in Go, with a file's defaults. Its paths are relative to the working folder.
// Set Revision as a file would, and the rest, and then call Complete.
func New(name string) *Scenario {
	s := withDefaults(yamlfile.Document{File: "the scenario " + name, Node: &yaml.Node{}})
	s.APIVersion, s.Kind, s.Name = "hookproof/v1", "Scenario", name
	return s
}

// Complete checks a scenario, makes its paths absolute and fills in what follows from the rest. Load has done that already.
func (s *Scenario) Complete() error {
	if s.source.Node == nil {
		return errors.New("a scenario must come from scenario.New or scenario.Load")
	}
	err := s.complete()
	s.isComplete = true
	return err
}

func (s *Scenario) complete() error {
	errs := []error{dnsLabel(s.source.At("name"), "name", s.Name), s.Release.complete(s.source, s.Webhooks)}
	if s.Revision < 1 || s.Revision > NewestRevision {
		errs = append(errs, s.source.At("revision").Errorf("revision is %d; this hookproof knows 1 to %d", s.Revision, NewestRevision))
	}
	if at, given := s.source.Find("nodes"); (given || s.Nodes != 0) && (s.Nodes < 1 || s.Nodes > MaxNodes) {
		errs = append(errs, at.Errorf("nodes is %d; it must be from 1 to %d", s.Nodes, MaxNodes))
	}
	errs = append(errs, s.completeEarlier())
	if s.Install.Existing != nil && (len(s.Images)+len(s.Install.Patches)+len(s.Install.NamespaceLabels)+len(s.Install.NamespaceAnnotations)+len(s.Prerequisites)+len(s.Addons) > 0 || s.UpgradeFrom != nil || !s.Webhooks) {
		errs = append(errs, s.source.At("install", "existing").Errorf(
			"an existing operator is tested as it is: with webhooks, and with no images, patches, namespaceLabels, namespaceAnnotations, prerequisites, addons or upgradeFrom"))
	}
	errs = append(errs,
		resolveAll(s.source.At("cases"), "case", s.Cases),
		resolveAll(s.source.At("podsFrom"), "workload", s.PodsFrom),
		resolveAll(s.source.At("prerequisites"), "prerequisite", s.Prerequisites),
		resolveAll(s.source.At("casePrerequisites"), "prerequisite", s.CasePrerequisites))
	errs = append(errs, annotationKeys(s.source.At("caseNamespaceAnnotations"), s.CaseNamespaceAnnotations))
	if s.Generate.Corpus != "" {
		errs = append(errs, resolve(s.source.At("generate", "corpus"), "corpus", &s.Generate.Corpus))
	}
	if s.CaseNamespace != "" {
		errs = append(errs, dnsLabel(s.source.At("caseNamespace"), "caseNamespace", s.CaseNamespace))
	}
	if at, given := s.source.Find("generate", "requests"); (given || s.Generate.Requests != 0) && (s.Generate.Requests < 1 || s.Generate.Requests > MaxRequests) {
		errs = append(errs, at.Errorf("requests is %d; it must be from 1 to %d", s.Generate.Requests, MaxRequests))
	}
	if min(s.Timeouts.Install, s.Timeouts.Converge, s.Timeouts.Repair, s.Timeouts.Idle) < time.Second {
		errs = append(errs, s.source.At("timeouts").Errorf("a timeout must be at least 1s"))
	}
	for i, waiver := range s.Waivers {
		at := s.source.At("waivers", strconv.Itoa(i))
		if strings.TrimSpace(waiver.Reason) == "" {
			errs = append(errs, at.Errorf("a waiver needs a reason"))
		}
		if _, err := time.Parse(time.DateOnly, waiver.Until); waiver.Until != "" && err != nil {
			errs = append(errs, at.At("until").Errorf("until is %q; write a date as YYYY-MM-DD", waiver.Until))
		}
	}
	return yamlfile.JoinSome(errs...)
}

func (r *Release) complete(at yamlfile.Document, webhooks bool) error {
	return yamlfile.JoinSome(r.Install.complete(at.At("install")), r.completeImages(at), r.completeCertificates(at, webhooks))
}

func (r *Release) completeImages(at yamlfile.Document) error {
	var errs []error
	for i := range r.Images {
		errs = append(errs, r.Images[i].complete(at.At("images", strconv.Itoa(i))))
	}
	return yamlfile.JoinSome(errs...)
}

func (r *Release) completeCertificates(at yamlfile.Document, webhooks bool) error {
	var errs []error
	if webhooks && r.Certificates.Owner == "" {
		errs = append(errs, at.At("certificates").Errorf("certificates.owner must say who makes the serving certificate"))
	}
	keys := &r.Certificates.Keys
	keys.Cert, keys.Key, keys.CAKey = cmp.Or(keys.Cert, "tls.crt"), cmp.Or(keys.Key, "tls.key"), cmp.Or(keys.CAKey, "ca.key")
	if values := r.Certificates.Values; values != nil {
		errs = append(errs, values.check(at.At("certificates", "values"), r.Install))
	}
	if renew := r.Certificates.Renew; renew != nil {
		at := at.At("certificates", "renew")
		if err := spelling.Unknown("action", renew.Secret, []string{"age", "empty", "delete"}); renew.Secret != "" && err != nil {
			errs = append(errs, at.At("secret").Errorf("%w", err))
		}
		if renew.Secret == "" && renew.Patch == nil && len(renew.Command) == 0 && !renew.Restart {
			errs = append(errs, at.Errorf("renew needs one of secret, patch, command and restart"))
		}
	}
	return yamlfile.JoinSome(errs...)
}

func (v *CertificateValues) check(at yamlfile.Document, install Install) error {
	switch {
	case install.Helm == nil:
		return at.Errorf("certificates.values is for a chart")
	case (v.Cert == "") != (v.Key == ""), v.CA == "" && v.Cert == "":
		return at.Errorf("certificates.values needs ca, or cert and key, or all three")
	}
	for i, part := range v.Base64 {
		if err := spelling.Unknown("part", part, []string{"ca", "cert", "key"}); err != nil {
			return at.At("base64", strconv.Itoa(i)).Errorf("%w", err)
		}
	}
	return nil
}

func dnsLabel(at yamlfile.Document, field, value string) error {
	if len(validation.IsDNS1123Label(value)) > 0 {
		return at.Errorf("%s is %q; it must be 1 to 63 lower-case letters, digits and hyphens", field, value)
	}
	return nil
}

func annotationKeys(at yamlfile.Document, annotations map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		// The API server takes capitals in an annotation's prefix.
		if len(validation.IsQualifiedName(strings.ToLower(key))) > 0 {
			return at.At(key).Errorf("%q cannot be the key of an annotation; write one such as example.com/team", key)
		}
	}
	return nil
}

func resolveAll(at yamlfile.Document, what string, paths []string) error {
	var errs []error
	for i := range paths {
		if err := resolve(at.At(strconv.Itoa(i)), what, &paths[i]); err != nil {
			errs = append(errs, err)
		}
		if len(errs) > yamlfile.MaxErrors {
			break
		}
	}
	return yamlfile.JoinSome(errs...)
}

// resolve makes a path in the file absolute, and checks that something is there.
func resolve(at yamlfile.Document, what string, path *string) error {
	if *path == "" {
		return at.Errorf("the %s is missing", what)
	}
	written := *path
	if !filepath.IsAbs(written) {
		absolute, err := filepath.Abs(filepath.Join(filepath.Dir(at.File), written))
		if err != nil {
			return err
		}
		*path = absolute
	}
	if _, err := os.Stat(*path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	entries, _ := os.ReadDir(filepath.Dir(*path)) // with no folder there is nothing to suggest
	siblings := lists.Map(entries, os.DirEntry.Name)
	return at.Errorf("%s does not exist: %w", written, cmp.Or(spelling.Unknown(what, filepath.Base(*path), siblings), os.ErrNotExist))
}
