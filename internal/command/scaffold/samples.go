package scaffold

import (
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/model/yamlfile"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/internal/operator/install"
)

const (
	// samplesPerKind keeps the scenario short.
	samplesPerKind = 10
	maxSampleSize  = 256 << 10
)

// kinds knows which are installed, and which of those the webhooks see.
type kinds struct {
	// custom has the resource of each served version of the CRDs.
	custom  map[schema.GroupVersionKind]schema.GroupVersionResource
	entries webhooks.Entries
}

func kindsOf(installed manifests, entries webhooks.Entries) kinds {
	k := kinds{custom: map[schema.GroupVersionKind]schema.GroupVersionResource{}, entries: entries}
	for _, definition := range inventory.DefinitionsIn(installed) {
		for _, version := range definition.Versions {
			if version.Served {
				resource := definition.Resource.WithVersion(version.Name)
				k.custom[resource.GroupVersion().WithKind(definition.Kind)] = resource
			}
		}
	}
	return k
}

func (k kinds) isInstalled(kind schema.GroupVersionKind) bool {
	return !k.custom[kind].Empty() || scheme.Scheme.Recognizes(kind)
}

// isSeen counts all of the operator's own kinds where it writes its rules itself, and no built-in one for a rule on `*`.
func (k kinds) isSeen(kind schema.GroupVersionKind) bool {
	resource, isCustom := k.custom[kind]
	if !isCustom {
		resource, _ = meta.UnsafeGuessKindToResource(kind)
	}
	admission := k.entries.OfType(webhooks.Validating, webhooks.Mutating)
	if isCustom && (len(k.entries) == 0 || slices.ContainsFunc(admission, func(entry webhooks.Entry) bool { return len(entry.Rules) == 0 })) {
		return true
	}
	for _, entry := range k.entries {
		if entry.Type() == webhooks.Conversion && entry.Holder.Name == resource.GroupResource().String() {
			return true
		}
		for _, rule := range entry.Rules {
			rule.APIVersions = []string{"*"} // the API server converts a request in another
			if objects.RuleMatches(rule.Rule, resource) && (isCustom || slices.Contains(rule.Resources, resource.Resource)) {
				return true
			}
		}
	}
	return false
}

// sample is a file that has some object which the webhooks see.
type sample struct {
	file string
	seen []schema.GroupVersionKind
	// others counts its further objects, and size its bytes.
	others, size, place int
	// fields has each field that those objects set, after its kind.
	fields map[string]bool
	// isForPods is set if the webhooks see only the pods of its workloads.
	isForPods bool
	// isAway is set for a file of another part of the repository than the operator's.
	isAway bool
}

// Why a file of samples is left out, as it completes "3 files".
const (
	isStub         = "with stubs"
	isNotInstalled = "with kinds or versions that are not installed"
	isNotSeen      = "with no kind that the webhooks see"
	isUnreadable   = "that cannot be read as cases"
	isMeantToFail  = "whose path speaks of failure, or with expectations of their own"
	isOneMore      = "with more of the same kinds, which add the fewest fields"
)

var (
	// places are where projects keep samples, the likeliest to be valid first. Any other comes before the last.
	places = []*regexp.Regexp{
		regexp.MustCompile(`(^|/)config/samples/|clusterserviceversion\.ya?ml$`),
		regexp.MustCompile(`(?i)sample|example|demo|quickstart|tutorial|(^|/)docs?/`),
	}
	ofTests     = regexp.MustCompile(`(?i)(^|/)(tests?|testing|testdata|e2e[\w-]*|fixtures|hack)/`)
	meantToFail = regexp.MustCompile(`(?i)(^|[/_.-])(invalid|bad|broken|wrong|fail(s|ing|ure)?|errors?|negative|den(y|ied)|assert|patch(es)?)([/_.-]|$)`)
	kindLine    = regexp.MustCompile(`(?m)(?:^|[{,"] ?)kind"?: *["']?(\w+)`)
	yamlName    = regexp.MustCompile(`(?i)\.ya?ml$`)
)

func placeOf(name string) int {
	if ofTests.MatchString(name) {
		return len(places) + 1
	}
	if place := slices.IndexFunc(places, func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) }); place >= 0 {
		return place
	}
	return len(places)
}

// findSamples chooses among all the project's manifests but the package's own. It also says what it left out.
func findSamples(ctx context.Context, of subject, k kinds) (chosen, podsFrom, leftOut []string) {
	p, location := of.repository, of.location
	var usable []sample
	reasons := map[string]int{}
	// A bundle need not lie in any project.
	bundled, _ := yamlfile.Files(filepath.Join(location, "manifests"))
	files := slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Files, bundled))))
	for _, file := range files {
		if ctx.Err() != nil {
			return nil, nil, nil
		}
		isCSV := strings.Contains(file, ".clusterserviceversion.")
		isPackage := slices.ContainsFunc(of.locations, func(given string) bool { return strings.HasPrefix(file+"/", given+"/") })
		if !yamlName.MatchString(file) || isCSV != isPackage || strings.Contains(file, "/templates/") {
			continue
		}
		// The operator's own folder may lie below one for tests or examples, which says nothing of its files.
		name, isAtHome := strings.CutPrefix(file, p.Home+"/")
		found, reason := k.readSample(file, p.Relative(name))
		found.isAway = !isAtHome
		if reason == "" {
			usable = append(usable, found)
		} else if found.place < len(places) && found.size > 0 {
			reasons[reason]++
		}
	}
	slices.SortStableFunc(usable, func(a, b sample) int {
		return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(a.others, b.others), cmp.Compare(a.size, b.size))
	})
	best := choose(usable)
	if len(best) < len(usable) {
		reasons[isOneMore] = len(usable) - len(best)
	}
	for _, s := range best {
		if s.isForPods {
			podsFrom = append(podsFrom, s.file)
		} else {
			chosen = append(chosen, s.file)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(reasons)) {
		leftOut = append(leftOut, check.Count(reasons[reason], "file", "files")+" "+reason)
	}
	slices.Sort(chosen)
	slices.Sort(podsFrom)
	return chosen, podsFrom, leftOut
}

// readSample gives a size of 0 for a file that is no manifest at all.
func (k kinds) readSample(file, name string) (s sample, whyNot string) {
	s = sample{file: file, place: placeOf(name), fields: map[string]bool{}}
	info, err := os.Stat(file)
	if err != nil || info.Size() > maxSampleSize && s.place > 0 {
		return s, isUnreadable
	}
	content := startOfFile(file)
	if !kindLine.Match(content) || strings.HasPrefix(filepath.Base(file), "kustomization.") {
		return s, isUnreadable
	}
	s.size = len(content)
	all, err := cases.Load([]string{file})
	if err != nil {
		return s, isUnreadable
	}
	for _, c := range all {
		switch kind := c.Object.GroupVersionKind(); {
		case !k.isInstalled(kind):
			return s, isNotInstalled
		case k.custom[kind].Empty() && s.place >= len(places), !k.isSeen(kind):
			s.others++ // a built-in kind elsewhere is a part of something, and no sample
		case !k.custom[kind].Empty() && looksLikeStub(c.Object):
			return s, isStub
		default:
			s.add(c.Object)
		}
	}
	if len(s.seen) == 0 && s.place < len(places) && k.isSeen(podKind) {
		pods, _ := cases.LoadPods([]string{file}) // a file with no workload has none
		for _, pod := range pods {
			s.add(pod.Object)
		}
		s.isForPods = true
	}
	switch {
	case len(s.seen) == 0:
		return s, isNotSeen
	case meantToFail.MatchString(name), strings.Contains(string(content), "hookproof/"):
		return s, isMeantToFail
	}
	return s, ""
}

// startOfFile is all of any real manifest. A file that cannot be read is empty.
func startOfFile(name string) []byte {
	const limit = 16 << 20
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, limit)) // what it could read is enough
	return content
}

// looksLikeStub knows what kubebuilder and the Operator SDK write, and have written.
func looksLikeStub(object *unstructured.Unstructured) bool {
	spec, hasSpec := object.Object["spec"]
	fields, _ := spec.(map[string]any)
	return hasSpec && spec == nil || len(fields) == 1 && fields["foo"] == "bar"
}

// belongBesideOperator reports whether nearly all samples are written for the operator's own
// namespace, which some accept objects in alone. A chart's samples call it by its usual name.
func belongBesideOperator(files []string, own string, entries webhooks.Entries) bool {
	isSelective := func(entry webhooks.Entry) bool {
		return entry.NamespaceSelector != nil && entry.NamespaceSelector.Size() > 0
	}
	all, _ := cases.Load(files) // each has been read
	beside := lists.Count(all, func(c *cases.Case) bool {
		namespace := c.Object.GetNamespace()
		return namespace == own || own == install.DefaultNamespace && strings.HasSuffix(namespace, "-system") && namespace != "kube-system"
	})
	return beside*4 > len(all)*3 && !slices.ContainsFunc(entries, isSelective)
}
