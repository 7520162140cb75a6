package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/explore/corpus"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/model/yamlfile"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/operator/install/all"
	"github.com/hookproof/hookproof/internal/operator/install/helm"
	"github.com/hookproof/hookproof/internal/operator/owners"
	"github.com/hookproof/hookproof/internal/operator/tagged"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Definition is what a scenario makes of the operator before any cluster exists.
type Definition struct {
	Scenario *scenario.Scenario
	Path     install.Path
	install.Setting
	// Owners is nil with webhooks off, and EarlierOwners with no earlier release.
	Owners, EarlierOwners *owners.Set
	// Samples are the unverified ones among the scenario's cases, and Cases the rest.
	Cases, Samples []*cases.Case
	// Words are what the operator's source says. They are nil until it has been read.
	Words *generate.Words
	// Corpus has the entries of the one that the scenario names.
	Corpus []*cases.Case

	Prerequisites, CasePrerequisites []*unstructured.Unstructured
	// NamedNamespaces and the CRDs in StandIns are made before each install, where the cluster lacks them.
	NamedNamespaces []string
	StandIns        []*unstructured.Unstructured
}

// Define reads all that a scenario names but its package, and reports every mistake at once.
func Define(ctx context.Context, s *scenario.Scenario, kubernetes string) (Definition, error) {
	d := Definition{Scenario: s, Setting: install.Setting{Edits: &install.Edits{}, Kubernetes: kubernetes}}
	var casesErr, prerequisitesErr, casePrerequisitesErr error
	d.Cases, casesErr = cases.Load(s.Cases)
	pods, podsErr := cases.LoadPods(s.PodsFrom)
	d.Cases = append(d.Cases, pods...)
	if s.UnverifiedCases {
		d.Cases, d.Samples = cases.SplitSamples(d.Cases)
	}
	d.Prerequisites, prerequisitesErr = d.readPrerequisites(ctx)
	d.CasePrerequisites, casePrerequisitesErr = yamlfile.Objects(s.CasePrerequisites)
	ownersErr := d.loadOwners()
	return d, errors.Join(casesErr, podsErr, prerequisitesErr, casePrerequisitesErr, ownersErr, d.loadCorpus())
}

func (d *Definition) loadCorpus() error {
	if d.Scenario.Generate.Corpus == "" {
		return nil
	}
	loaded, err := corpus.Load(d.Scenario.Generate.Corpus)
	if err == nil {
		d.Corpus = loaded.Cases()
	}
	return err
}

// readPrerequisites takes a chart for what it renders with its defaults.
func (d *Definition) readPrerequisites(ctx context.Context) (found []*unstructured.Unstructured, err error) {
	for _, source := range d.Scenario.Prerequisites {
		var read []*unstructured.Unstructured
		if helm.IsChart(source) {
			read, err = helm.Render(ctx, source, d.Scenario.Install.Namespace, d.Kubernetes)
		} else {
			read, err = yamlfile.Objects([]string{source})
		}
		if err != nil {
			return nil, err
		}
		found = append(found, read...)
	}
	return found, nil
}

func (d *Definition) loadOwners() (err error) {
	s := d.Scenario
	if s.Webhooks {
		d.Owners, err = owners.NewSet(s.Certificates, d.Existing())
		if err != nil {
			return fmt.Errorf("%s: %w", s.Position("certificates", "owner"), err)
		}
		if user, supplies := d.Owners.Declared.(owners.Supplier); supplies {
			if err := user.StandIn(d.Edits); err != nil {
				return err
			}
		}
	}
	if s.UpgradeFrom != nil {
		d.EarlierOwners, err = owners.NewSet(s.UpgradeFrom.Certificates, false)
		if err != nil {
			return fmt.Errorf("%s: %w", s.Position("upgradeFrom", "certificates", "owner"), err)
		}
	}
	return nil
}

// UseCertificateValues has the owner user give the chart these, as if the scenario named them. An earlier release
// with that owner and no values of its own gets them too.
func (d *Definition) UseCertificateValues(values *scenario.CertificateValues) error {
	s := new(*d.Scenario)
	s.Certificates.Values = values
	if earlier := s.UpgradeFrom; earlier != nil && earlier.Certificates.Owner == webhooks.OwnerUser && earlier.Certificates.Values == nil {
		s.UpgradeFrom = new(*earlier)
		s.UpgradeFrom.Certificates.Values = values
	}
	d.Scenario = s
	return d.loadOwners()
}

// LoadPackage reads or fetches the chart, the kustomization or the bundle. It leaves the earlier
// release out unless withEarlier is set.
func (d *Definition) LoadPackage(ctx context.Context, withEarlier bool) (err error) {
	if !withEarlier {
		alone := *d.Scenario
		alone.UpgradeFrom = nil
		d.Scenario, d.EarlierOwners = &alone, nil
	}
	if earlier := d.Scenario.UpgradeFrom; earlier != nil && earlier.Tag != "" {
		if err := d.findTagged(ctx); err != nil {
			return fmt.Errorf("%s: %w", d.Scenario.Position("upgradeFrom", "tag"), err)
		}
	}
	d.Path, err = all.New(ctx, d.Scenario, d.Setting)
	if err != nil {
		return fmt.Errorf("%s: %w", d.Scenario.Position("install"), err)
	}
	return nil
}

// RenderBoth returns the objects of the present release and of the earlier one, with no cluster.
func (d Definition) RenderBoth(ctx context.Context) ([]*unstructured.Unstructured, error) {
	present, err := d.Path.Objects()
	if err != nil || d.Scenario.UpgradeFrom == nil {
		return present, err
	}
	earlier, err := d.renderEarlier(ctx)
	return slices.Concat(present, earlier), err
}

// findTagged spells out an earlier release that the scenario names by a git tag.
func (d *Definition) findTagged(ctx context.Context) error {
	release, err := tagged.Release(ctx, d.Scenario)
	if err != nil {
		return err
	}
	whole := *d.Scenario
	d.Scenario, whole.UpgradeFrom = &whole, release
	rendered, err := d.renderEarlier(ctx)
	if err != nil {
		return fmt.Errorf("the package as of %s: %w", release.Tag, err)
	}
	release.Install.Patches = append(release.Install.Patches, tagged.UseImages(rendered, release.Images)...)
	return nil
}

// earlierAlone is the scenario with its earlier release in place of the present one.
func (d Definition) earlierAlone() *scenario.Scenario {
	earlier := *d.Scenario
	earlier.Release, earlier.UpgradeFrom = *d.Scenario.UpgradeFrom, nil
	earlier.Install.Namespace = d.Scenario.Install.Namespace
	if chart := earlier.Install.Helm; chart != nil {
		earlier.Install.Helm = new(*chart)
		earlier.Install.Helm.Release, earlier.Install.Helm.HelmVersion = d.Scenario.Install.Helm.Release, d.Scenario.Install.Helm.HelmVersion
	}
	if bundle := earlier.Install.OLM; bundle != nil {
		earlier.Install.OLM = new(*bundle)
		earlier.Install.OLM.InstallMode = d.Scenario.Install.OLM.InstallMode
	}
	return &earlier
}

func (d Definition) renderEarlier(ctx context.Context) ([]*unstructured.Unstructured, error) {
	edits := &install.Edits{}
	edits.UseValues(d.Edits.Values())
	path, err := all.New(ctx, d.earlierAlone(), install.Setting{Edits: edits, Kubernetes: d.Kubernetes})
	if err != nil {
		return nil, err
	}
	return path.Objects()
}

// Existing reports whether the operator is on the cluster before the run.
func (d Definition) Existing() bool { return d.Scenario.Install.Existing != nil }

// Facts are those that the scenario gives with no cluster and, once it is loaded, its package.
func (d Definition) Facts() check.Facts { return factsOf(d.Scenario, d.Path, d.Owners) }

func factsOf(s *scenario.Scenario, path install.Path, set *owners.Set) check.Facts {
	facts := check.Facts{Scenario: s, IsChart: s.Install.Helm != nil}
	if set != nil {
		facts.Owners = []webhooks.Owner{set.Declared.Traits().Owner}
	}
	if path != nil {
		described := path.Describe()
		facts.Path, facts.Namespace = described.Name, described.Namespace
		facts.CannotInstall, facts.CannotRelocate = described.Lacks[install.Installs], described.Lacks[install.Relocates]
		_, facts.CanRollBack = path.(install.Reversible)
	}
	return facts
}
