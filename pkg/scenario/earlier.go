package scenario

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/hookproof/hookproof/internal/model/yamlfile"
)

// completeEarlier gives a release that is named by a tag the present one's files. A run that upgrades finds them in that tag.
func (s *Scenario) completeEarlier() error {
	for field, isSet := range map[string]bool{"tag": s.Tag != "", "published": s.Published != nil} {
		if at, given := s.source.Find(field); given || isSet {
			return at.Errorf("%s belongs under upgradeFrom", field)
		}
	}
	earlier, at := s.UpgradeFrom, s.source.At("upgradeFrom")
	if earlier == nil {
		return nil
	}
	if earlier.Certificates.Owner == "" {
		earlier.Certificates = s.Certificates
	}
	_, hasInstall := at.Find("install")
	hasInstall = hasInstall || len(earlier.Install.paths()) > 0 && !s.isComplete
	hasTag, isPublished := earlier.Tag != "", earlier.Published != nil
	switch {
	case !hasTag && !isPublished:
		return s.completeEarlierInstall(at)
	case hasInstall, hasTag && isPublished:
		return at.Errorf("upgradeFrom takes one of tag, published and install")
	case hasTag && len(earlier.Images) > 0:
		return at.At("images").Errorf("with a tag, the images are the present ones as of that tag; give install in its place to name others")
	}
	earlier.Install = s.Install.inherited()
	errs := []error{earlier.completeImages(at), earlier.completeCertificates(at, true)}
	if isPublished {
		errs = append(errs, earlier.usePublished(at.At("published")))
	}
	return yamlfile.JoinSome(errs...)
}

func (s *Scenario) completeEarlierInstall(at yamlfile.Document) error {
	earlier := s.UpgradeFrom
	errs := []error{earlier.complete(at, true)}
	if !slices.Equal(earlier.Install.paths(), s.Install.paths()) {
		errs = append(errs, at.At("install").Errorf("the earlier release must use the same install path"))
	}
	helm, olm := earlier.Install.Helm, earlier.Install.OLM
	namesRelease := helm != nil && (helm.Release != "" || helm.HelmVersion != 0)
	namesMode := olm != nil && olm.InstallMode != ""
	if earlier.Install.Namespace != "" || namesRelease || namesMode {
		errs = append(errs, at.At("install").Errorf("the earlier release takes its namespace and name, Helm version and install mode from the present one"))
	}
	return yamlfile.JoinSome(errs...)
}

// inherited is a copy for the earlier release, without what both releases must share.
func (i Install) inherited() Install {
	i.Namespace, i.Manifests, i.Patches = "", slices.Clone(i.Manifests), slices.Clone(i.Patches)
	if i.Helm != nil {
		i.Helm = new(*i.Helm)
		i.Helm.Release, i.Helm.HelmVersion, i.Helm.ValuesFiles = "", 0, slices.Clone(i.Helm.ValuesFiles)
	}
	if i.Kustomize != nil {
		i.Kustomize = new(*i.Kustomize)
	}
	if i.OLM != nil {
		i.OLM = &OLM{Bundle: i.OLM.Bundle, Image: i.OLM.Image}
	}
	return i
}

func (r *Release) usePublished(at yamlfile.Document) error {
	helm, published := r.Install.Helm, r.Published
	if helm == nil {
		return at.Errorf("published is for a chart; name a git tag in its place")
	}
	if published.Chart != "" {
		helm.Chart, helm.Repo = published.Chart, ""
	}
	helm.Repo, helm.Version = cmp.Or(published.Repo, helm.Repo), published.Version
	switch {
	case published.Version == "":
		return at.Errorf("published needs a version")
	case !helm.IsRemote() || filepath.IsAbs(helm.Chart):
		return at.Errorf("the present chart is a local one, so published needs chart: an oci:// address, or a name in repo")
	}
	return nil
}
