package static

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/pkg/assert"
)

const byOperator = "the operator"

// filled is a field that the package ships, and that something on the cluster writes later.
type filled struct {
	object *unstructured.Unstructured
	// what names the field, and filler its later writer.
	what, filler string
	advice       string
	// isUnmanaged is set for a Secret's stringData, which overwrites the data without a conflict.
	isUnmanaged bool
}

// filledFields finds those that no backend's bundles have led to.
func (j *judge) filledFields() {
	if j.Applier == OLM {
		return
	}
	for _, backend := range j.Backends {
		j.filledSecret(backend)
	}
	// An injector fills a CRD's bundle even where one version leaves nothing to convert.
	for _, definition := range j.Definitions {
		crd := definition.Object
		entries, _ := webhooks.EntriesOf(crd) // the inventory has read them
		switch {
		case len(entries.InUse()) > 0 || !slices.Contains(j.Objects, crd):
		case annotation(crd, webhooks.InjectFrom) != "", annotation(crd, injectFromSecret) != "":
			j.filledBundle(crd, entries, "cert-manager")
		case hasInjectionSwitch(crd):
			j.filledBundle(crd, entries, "an injector")
		}
	}
}

// filledBundle finds a shipped caBundle, empty or not, among entries whose bundles somebody fills.
func (j *judge) filledBundle(holder *unstructured.Unstructured, entries webhooks.Entries, filler string) {
	shipped := entries.Where(func(entry webhooks.Entry) bool { return declaresBundle(holder, entry) })
	// The right to change a real certificate is no sign that the operator does.
	if len(shipped) == 0 || filler == byOperator && len(pki.Parse(shipped[0].Bundle())) > 0 {
		return
	}
	j.judgeFilled(filled{object: holder, what: "caBundle in " + some(shipped), filler: filler, advice: webhooks.LeaveFieldOut})
}

// declaresBundle holds for a key with no value too, which a server-side apply takes as its own.
func declaresBundle(holder *unstructured.Unstructured, entry webhooks.Entry) bool {
	config := objects.MapAt(holder.Object, "spec", "conversion", "webhook", "clientConfig")
	written, _ := holder.Object["webhooks"].([]any)
	for _, item := range written {
		if fields, _ := item.(map[string]any); fields["name"] == entry.Name {
			config = objects.MapAt(fields, "clientConfig")
		}
	}
	_, isDeclared := config["caBundle"]
	return isDeclared
}

// pemKey matches the names under which a Secret holds certificates and their keys.
var pemKey = regexp.MustCompile(`(?i)(crt|cert|key|pem)$`)

// filledSecret finds a backend's Secret that is shipped with placeholders in place of the pair.
func (j *judge) filledSecret(backend *inventory.Backend) {
	found := j.pairs[backend]
	name := found.secret
	if name == "" {
		name = j.declared().Secret // the pods may read it through the API
	}
	secret := j.Find("Secret", backend.Namespace, name)
	filler := j.fillerOf(found, objects.SecretRef(backend.Namespace, name))
	if secret == nil || filler == "" || !slices.Contains(j.Objects, secret) {
		return
	}
	values := webhooks.RenderedSecret([]*unstructured.Unstructured{secret}, name)
	for key := range objects.MapAt(secret.Object, "data") {
		values[key] = bytes.TrimSpace(values[key]) // so that a key with no value is among them
	}
	blank := lists.Where(slices.Sorted(maps.Keys(values)), func(key string) bool {
		return pemKey.MatchString(key) && !bytes.Contains(values[key], []byte("-----BEGIN"))
	})
	if len(blank) == 0 {
		return
	}
	field := filled{object: secret, what: "key " + some(blank), filler: filler, advice: "Ship the Secret with no data, since its keys are written at run time."}
	if objects.TextAt(secret.Object, "type") == string(corev1.SecretTypeTLS) {
		field.advice = "Leave the Secret out, or ship it as Opaque with no data, since its keys are written at run time."
	}
	field.isUnmanaged = len(objects.MapAt(secret.Object, "data")) == 0
	j.judgeFilled(field)
}

// fillerOf names what will write the pair into a Secret, or nothing.
func (j *judge) fillerOf(found pair, secret objects.Ref) string {
	switch {
	case found.owner == webhooks.OwnerCertManager:
		return "cert-manager"
	case found.owner == webhooks.OwnerServiceCA:
		return "the service CA"
	case found.owner == "" && j.SomeMay(inventory.Change, secret):
		return byOperator
	}
	return ""
}

// judgeFilled says what the next apply will do to such a field. Only a conflict is certain to fail.
func (j *judge) judgeFilled(field filled) {
	const reapply = "reapply-keeps-trust"
	var template Template
	if j.Chart.TemplateOf != nil {
		template = j.Chart.TemplateOf(field.object)
	}
	found := func(text string) error {
		return assert.Wanted(fmt.Sprintf("no %s, since %s fills it", field.what, field.filler), "%s", text)
	}
	hooks := annotation(field.object, objects.HookAnnotation)
	switch {
	// Helm 3 patches a CRD only with what has changed in the chart.
	case j.Applier == OLM, j.Chart.IsClientSide && field.object.GetKind() == "CustomResourceDefinition":
	case j.Applier == Kubectl && !field.isUnmanaged:
		j.fault(reapply, field.object, found("a placeholder, over which a second server-side apply has a conflict"), field.advice)
	case template.InCRDFolder:
		j.fault("reinstall-works", field.object, found("a placeholder in crds/, over which Helm 4 has a conflict when it installs again"), field.advice)
	case hooks != "" && !strings.Contains(hooks, "-upgrade"):
	case template.MayChange:
		j.risk(reapply, field.object, found("a placeholder at the install, and a template that may give another value at an upgrade"), field.advice)
	case hooks != "", field.isUnmanaged, j.Chart.IsClientSide:
		j.risk(reapply, field.object, found("a placeholder, which each upgrade puts back"), field.advice)
	case j.Applier == HelmOutput:
		j.risk(reapply, field.object, found("a placeholder, which an upgrade puts back or has a conflict over"), field.advice)
	default:
		j.fault(reapply, field.object, found("a placeholder, over which Helm 4's upgrade has a conflict, and which Flux puts back"), field.advice)
	}
}
