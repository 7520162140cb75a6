package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hookproof/hookproof/internal/spelling"
	"github.com/hookproof/hookproof/internal/yamlfile"
)

// Load reads and checks a scenario file. Errors name the file and the line.
func Load(path string) (*Scenario, error) {
	documents, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		return nil, fmt.Errorf("%s: a scenario file holds one document, and this has %d", path, len(documents))
	}
	source := documents[0]
	// The version comes first: the fields of another one would only look misspelt.
	var header struct {
		APIVersion string `yaml:"apiVersion"`
		Kind       string `yaml:"kind"`
	}
	if err := source.Decode(&header); err != nil {
		return nil, err
	}
	if header.APIVersion != "hookproof/v1" || header.Kind != "Scenario" {
		return nil, source.At("apiVersion").Errorf("wanted apiVersion hookproof/v1 and kind Scenario, found %q and %q", header.APIVersion, header.Kind)
	}
	scenario := &Scenario{
		Webhooks: true,
		Timeouts: Timeouts{Install: 3 * time.Minute, Converge: 2 * time.Minute, Repair: 30 * time.Second, Idle: 10 * time.Second},
		source:   source,
	}
	if err := source.DecodeStrict(scenario); err != nil {
		return nil, err
	}
	return scenario, scenario.complete()
}

func (s *Scenario) complete() error {
	errs := []error{dnsLabel(s.source.At("name"), "name", s.Name), s.Release.complete(s.source, s.Webhooks)}
	if earlier := s.UpgradeFrom; earlier != nil {
		at := s.source.At("upgradeFrom")
		if earlier.Certificates.Owner == "" {
			earlier.Certificates = s.Certificates
		}
		errs = append(errs, earlier.complete(at, true))
		if (earlier.Install.Helm == nil) != (s.Install.Helm == nil) || (earlier.Install.OLM == nil) != (s.Install.OLM == nil) {
			errs = append(errs, at.At("install").Errorf("the earlier release must use the same install path"))
		}
		if earlier.Install.Namespace != "" || earlier.Install.Helm != nil && earlier.Install.Helm.Release != "" {
			errs = append(errs, at.At("install").Errorf("the earlier release takes its namespace and name from the present one"))
		}
	}
	for i := range s.Cases {
		errs = append(errs, resolve(s.source.At("cases", strconv.Itoa(i)), "case", &s.Cases[i]))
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
	return errors.Join(errs...)
}

func (r *Release) complete(at yamlfile.Document, webhooks bool) error {
	errs := []error{r.Install.complete(at.At("install"))}
	for i := range r.Images {
		errs = append(errs, r.Images[i].complete(at.At("images", strconv.Itoa(i))))
	}
	if webhooks && r.Certificates.Owner == "" {
		errs = append(errs, at.At("certificates").Errorf("certificates.owner must say who makes the serving certificate"))
	}
	keys := &r.Certificates.Keys
	keys.Cert, keys.Key, keys.CAKey = cmp.Or(keys.Cert, "tls.crt"), cmp.Or(keys.Key, "tls.key"), cmp.Or(keys.CAKey, "ca.key")
	if renew := r.Certificates.Renew; renew != nil {
		at := at.At("certificates", "renew")
		if err := spelling.Unknown("action", renew.Secret, []string{"age", "empty", "delete"}); renew.Secret != "" && err != nil {
			errs = append(errs, at.At("secret").Errorf("%w", err))
		}
		if renew.Secret == "" && renew.Patch == nil && len(renew.Command) == 0 && !renew.Restart {
			errs = append(errs, at.Errorf("renew needs one of secret, patch, command and restart"))
		}
	}
	return errors.Join(errs...)
}

func (i *Install) complete(at yamlfile.Document) error {
	var errs []error
	paths := 0
	if i.Helm != nil {
		paths++
		errs = append(errs, resolve(at.At("helm", "chart"), "chart", &i.Helm.Chart))
		for n := range i.Helm.ValuesFiles {
			errs = append(errs, resolve(at.At("helm", "valuesFiles", strconv.Itoa(n)), "values file", &i.Helm.ValuesFiles[n]))
		}
	}
	if i.Kustomize != nil {
		paths++
		errs = append(errs, resolve(at.At("kustomize", "path"), "path", &i.Kustomize.Path))
	}
	if i.OLM != nil {
		paths++
		errs = append(errs, resolve(at.At("olm", "bundle"), "bundle", &i.OLM.Bundle))
	}
	if paths != 1 {
		errs = append(errs, at.Errorf("install needs exactly one of helm, kustomize and olm"))
	}
	if i.Namespace != "" {
		errs = append(errs, dnsLabel(at.At("namespace"), "namespace", i.Namespace))
	}
	for n, patch := range i.Patches {
		if patch.Kind == "" || patch.Patch == "" {
			errs = append(errs, at.At("patches", strconv.Itoa(n)).Errorf("a patch needs kind and patch"))
		}
	}
	return errors.Join(errs...)
}

func (i *Image) complete(at yamlfile.Document) error {
	if _, err := name.NewTag(i.Name); err != nil {
		return at.At("name").Errorf("an image's name must be a repository and a tag: %w", err)
	}
	switch {
	case i.Go != "" && i.Archive+i.Local == "":
		return resolve(at.At("go"), "Go package", &i.Go)
	case i.Archive != "" && i.Go+i.Local+i.LDFlags == "":
		return resolve(at.At("archive"), "archive", &i.Archive)
	case i.Go+i.Archive+i.LDFlags == "":
		i.Local = cmp.Or(i.Local, i.Name)
		return nil
	}
	return at.Errorf("an image takes one of go (with ldflags), archive and local")
}

func dnsLabel(at yamlfile.Document, field, value string) error {
	if len(validation.IsDNS1123Label(value)) > 0 {
		return at.Errorf("%s is %q; it must be 1 to 63 lower-case letters, digits and hyphens", field, value)
	}
	return nil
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
	var siblings []string
	for _, entry := range entries {
		siblings = append(siblings, entry.Name())
	}
	return at.Errorf("%s does not exist: %w", written, cmp.Or(spelling.Unknown(what, filepath.Base(*path), siblings), os.ErrNotExist))
}
