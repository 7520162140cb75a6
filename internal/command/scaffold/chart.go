package scaffold

import (
	"context"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/operator/install/all"
	"github.com/hookproof/hookproof/internal/operator/install/helm"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// rendering is a package with some values.
type rendering struct {
	spec    scenario.Install
	path    install.Path
	shipped manifests
	// required are the values that the chart has no default for, and that have a stand-in in spec.
	required []string
	// kubernetes is the version that was asked for, or nothing.
	kubernetes string
}

const (
	// maxRequired and maxSwitches bound the renderings. Up to three switches are tried together.
	maxRequired = 20
	maxSwitches = 10
	standIn     = "fill-in"
)

// render gives a chart a stand-in for each value that it requires.
func render(ctx context.Context, kubernetes string, spec scenario.Install, values map[string]string) (r rendering, err error) {
	r.spec, r.kubernetes = spec, kubernetes
	for {
		if ctx.Err() != nil {
			return r, context.Cause(ctx)
		}
		edits := &install.Edits{}
		edits.UseValues(values)
		r.path, err = all.New(ctx, &scenario.Scenario{Release: scenario.Release{Install: r.spec}}, install.Setting{Edits: edits, Kubernetes: kubernetes})
		if err != nil {
			return r, err
		}
		r.shipped, err = r.path.Objects()
		if err == nil {
			return r, nil
		}
		name := helm.Required(r.path, err)
		if name == "" || slices.Contains(r.required, name) || len(r.required) == maxRequired {
			return r, fmt.Errorf("%w\nif the chart needs a value, give it with --set%s", err, strings.TrimSuffix(" "+name+"=…", " =…"))
		}
		r.required = append(r.required, name)
		r.spec = withValues(r.spec, append(slices.Clone(r.spec.Helm.Set), name+"="+standIn))
	}
}

// entries has the admission policies too. Malformed ones are for the install to find.
func (r rendering) entries() webhooks.Entries {
	entries, _ := r.path.Entries()
	return slices.Concat(entries, r.shipped.policies())
}

func withValues(spec scenario.Install, set []string) scenario.Install {
	spec.Helm = new(*spec.Helm)
	spec.Helm.Set = set
	return spec
}

// switched renders the chart with some values turned on. The user's own still win.
func (r rendering) switched(ctx context.Context, names ...string) (rendering, error) {
	set := lists.Map(names, func(name string) string { return name + "=true" })
	next, err := render(ctx, r.kubernetes, withValues(r.spec, append(set, r.spec.Helm.Set...)), nil)
	next.required = slices.Concat(r.required, next.required)
	return next, err
}

// switches lists the values that are false by default, and whose names match.
func (r rendering) switches(about *regexp.Regexp) []string {
	return helm.Defaults(r.path, func(name string, value any) bool { return value == false && about.MatchString(name) })
}

var (
	aboutWebhooks = regexp.MustCompile(`(?i)webhook|admission|validat|mutat|cert-?manager`)
	aboutCRDs     = regexp.MustCompile(`(?i)(install|create)-?crds?$|crds?\.(enabled?|install|create)$`)
)

// withWebhook returns the chart with the fewest values turned on that bring a webhook or, failing that, an admission policy, or as it is.
func (r rendering) withWebhook(ctx context.Context) rendering {
	switches := r.switches(aboutWebhooks)
	tries := [][]string{nil}
	for _, name := range switches[:min(len(switches), maxSwitches)] {
		for _, fewer := range tries {
			if len(fewer) < 3 {
				tries = append(tries, append(slices.Clone(fewer), name))
			}
		}
	}
	slices.SortStableFunc(tries, func(a, b []string) int { return len(a) - len(b) })
	best := r
	for _, try := range tries[1:] {
		next, err := r.switched(ctx, try...)
		switch {
		case err != nil:
		case !next.shipped.hasWebhook():
			if !best.shipped.hasWebhook() && len(best.shipped.policies()) == 0 && len(next.shipped.policies()) > 0 {
				best = next
			}
		case next.shipped.owner().Name != webhooks.OwnerUser:
			return next
		case !best.shipped.hasWebhook():
			best = next // it leaves the certificate to the user, so it is taken only if no other is found
		}
	}
	return best
}

// withCRDs returns the chart with the value turned on that brings the CRDs of a group, or as it is.
func (r rendering) withCRDs(ctx context.Context, lacking []string) rendering {
	for _, name := range r.switches(aboutCRDs) {
		next, err := r.switched(ctx, name)
		if err == nil && slices.ContainsFunc(inventory.DefinedGroups(next.shipped), func(group string) bool { return slices.Contains(lacking, group) }) {
			return next
		}
	}
	return r
}

// maxOffSwitches bounds the renderings in the search for one.
const maxOffSwitches = 40

// remarkOnPulled names, for each image with no source, a value that leaves it out and keeps the operator and its webhook.
func (r rendering) remarkOnPulled(ctx context.Context, all []*image) {
	pulled := slices.DeleteFunc(slices.Clone(all[min(len(all), 1):]), func(i *image) bool { return i.HasSource() || i.certificateJob != "" })
	names := helm.Defaults(r.path, func(name string, value any) bool {
		return value == true && strings.Contains(strings.ToLower(name), "enable")
	})
	for _, name := range names[:min(len(names), maxOffSwitches)] {
		if len(pulled) == 0 {
			return
		}
		off, err := render(ctx, r.kubernetes, withValues(r.spec, append(slices.Clone(r.spec.Helm.Set), name+"=false")), nil)
		left := imagesOf(off.shipped)
		isLeft := func(wanted *image) bool {
			return slices.ContainsFunc(left, func(other *image) bool { return other.Name == wanted.Name })
		}
		if err != nil || !isLeft(all[0]) || off.shipped.hasWebhook() != r.shipped.hasWebhook() || off.shipped.owner() != r.shipped.owner() {
			continue
		}
		pulled = slices.DeleteFunc(pulled, func(i *image) bool {
			if !isLeft(i) {
				i.remarkf("With no registry, the value %s=false does without this.", name)
			}
			return !isLeft(i)
		})
	}
}

var (
	aboutCA   = regexp.MustCompile(`(^|\.|[a-z_])(CA|Ca|ca)(_?(?i:bundle|cert|certificate|crt|pem|data))*$|ca\\\.crt$`)
	aboutLeaf = regexp.MustCompile(`(?i)(cert|certificate|crt)(pem|data)?$`)
	aboutKey  = regexp.MustCompile(`(?i)key(pem|data)?$`)
)

// certificateValues finds the values that take the user's CA and pair, by giving each likely one a
// marker and looking where that comes out. It is nil if there is none.
func (r rendering) certificateValues(ctx context.Context) *scenario.CertificateValues {
	found := &scenario.CertificateValues{}
	find := func(part string, about *regexp.Regexp, field string) string {
		names := helm.Defaults(r.path, func(name string, value any) bool {
			_, isText := value.(string) // a default may be the maintainer's own CA, which trusts no pair of ours
			return (isText || value == nil) && about.MatchString(name)
		})
		names = append(names, lists.Where(r.required, func(name string) bool { return about.MatchString(name) })...)
		for _, name := range names[:min(len(names), maxSwitches)] {
			if takes, wantsBase64 := r.takes(ctx, name, field); takes {
				if wantsBase64 {
					found.Base64 = append(found.Base64, part)
				}
				return name
			}
		}
		return ""
	}
	found.CA = find("ca", aboutCA, "caBundle")
	if found.CA == "" {
		return nil
	}
	if r.shipped.ofKind("Secret").mention(`"tls\.crt"`) {
		found.Cert, found.Key = find("cert", aboutLeaf, `tls\.crt`), find("key", aboutKey, `tls\.key`)
	}
	if found.Cert == "" || found.Key == "" {
		return &scenario.CertificateValues{CA: found.CA, Base64: slices.DeleteFunc(found.Base64, func(part string) bool { return part != "ca" })}
	}
	return found
}

// takes reports whether a value ends up in a field that holds base64, or in the stringData of a Secret.
func (r rendering) takes(ctx context.Context, name, field string) (takes, wantsBase64 bool) {
	const marker = "hookproof-marker"
	encoded := base64.StdEncoding.EncodeToString([]byte(marker))
	for _, value := range []string{encoded, marker} {
		marked, err := render(ctx, r.kubernetes, r.spec, map[string]string{name: value})
		inStringData := value == marker && marked.shipped.mention(`"stringData":\{[^}]*"`+field+`":"`+marker)
		inBase64 := marked.shipped.mention(`"`+field+`":"`+encoded) && !marked.shipped.mention(`"stringData":\{[^}]*"`+field+`"`)
		if err == nil && (inStringData || inBase64) {
			return true, value == encoded
		}
	}
	return false, false
}
