package testcluster

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

func (c *Cluster) entries() (entries webhooks.Entries) {
	for _, resource := range []schema.GroupVersionResource{objects.Mutating, objects.Validating, objects.CRDs} {
		for _, ref := range c.refs(resource, "") {
			found, err := webhooks.EntriesOf(c.objects[ref])
			c.must(err)
			entries = append(entries, found...)
		}
	}
	return entries
}

// frozen returns the message of a bound policy that names an object, or nothing.
func (c *Cluster) frozen(ref objects.Ref) string {
	for _, policy := range list[admissionv1.ValidatingAdmissionPolicy](c, objects.Policies, "") {
		names := func(rule admissionv1.NamedRuleWithOperations) bool {
			return slices.Contains(rule.ResourceNames, ref.Name)
		}
		isBound := c.objects[objects.Ref{Resource: objects.PolicyBindings, Name: policy.Name}] != nil
		if isBound && slices.ContainsFunc(policy.Spec.MatchConstraints.ResourceRules, names) {
			return policy.Spec.Validations[0].Message
		}
	}
	return ""
}

// admit calls the entries that select a request, with the API server's words for what goes wrong.
func (c *Cluster) admit(r request, old, object *unstructured.Unstructured) error {
	if message := c.frozen(r.Ref); message != "" && !slices.Contains([]string{"", "admin"}, r.Header.Get("Impersonate-User")) {
		return apierrors.NewBadRequest(message)
	}
	sent := webhooks.Request{Operation: admissionv1.Create, Resource: r.Resource, Namespace: r.Namespace, Labels: object.GetLabels()}
	if r.Method == http.MethodDelete {
		sent.Operation = admissionv1.Delete
	} else if old != nil {
		sent.Operation, sent.OldLabels = admissionv1.Update, old.GetLabels()
	}
	if r.Namespace != "" {
		sent.NamespaceLabels = c.objects[objects.NamespaceRef(r.Namespace)].GetLabels()
	}
	if err := c.evaluatePolicies(sent, object); err != nil {
		return err
	}
	for _, entry := range c.entries().OfType(webhooks.Mutating, webhooks.Validating) {
		if entry.Match(sent) != webhooks.Selected || !meetsConditions(r, entry) {
			continue
		}
		series := fmt.Sprintf("name=%q,type=%q", entry.Name, map[string]string{webhooks.Mutating: "admit", webhooks.Validating: "validating"}[entry.Type()])
		call := fmt.Sprintf("%s,operation=%q", series, sent.Operation)
		err := c.reach(entry)
		if sent.Operation == admissionv1.Delete && err == nil {
			err = errors.New("EOF")
		}
		switch {
		case err != nil && entry.FailsOpen():
			c.metrics["apiserver_admission_webhook_fail_open_count{"+series+"}"]++
		case err != nil:
			return apierrors.NewInternalError(fmt.Errorf("failed calling webhook %q: %w", entry.Name, err))
		case entry.Type() == webhooks.Validating && isTooLarge(object):
			c.metrics["apiserver_admission_webhook_rejection_count{"+call+`,error_type="no_error"}`]++
			return apierrors.NewBadRequest(fmt.Sprintf("admission webhook %q denied the request: spec.size: too large", entry.Name))
		default:
			if entry.Type() == webhooks.Mutating {
				c.mutate(object)
			}
			c.metrics["apiserver_admission_webhook_request_total{"+call+`,code="200",rejected="false"}`]++
		}
	}
	return nil
}

// evaluatePolicies has each policy deny a widget that is too large, whatever its expressions.
func (c *Cluster) evaluatePolicies(sent webhooks.Request, object *unstructured.Unstructured) error {
	refs := slices.Concat(c.refs(objects.Policies, ""), c.refs(objects.PolicyBindings, ""))
	policies, err := webhooks.PoliciesOf(lists.Map(refs, func(ref objects.Ref) *unstructured.Unstructured { return c.objects[ref] })...)
	c.must(err)
	for _, policy := range policies.InUse() {
		if policy.Match(sent) == webhooks.Selected && isTooLarge(object) {
			denial := fmt.Errorf("ValidatingAdmissionPolicy '%s' with binding '%s' denied request: spec.size: too large", policy.Name, policy.Policy.Binding)
			return apierrors.NewForbidden(sent.Resource.GroupResource(), object.GetName(), denial)
		}
	}
	return nil
}

// meetsConditions knows the two that the harness writes, by their words.
func meetsConditions(r request, entry webhooks.Entry) bool {
	groups := r.Header.Values("Impersonate-Group")
	for _, condition := range entry.MatchConditions {
		isBypassed := slices.ContainsFunc(groups, func(group string) bool { return strings.Contains(condition.Expression, group) })
		if isBypassed || strings.Contains(condition.Expression, "dryRun") && !r.isDryRun() {
			return false
		}
	}
	return true
}

// mutate gives a widget's spec a colour, if it has none.
func (c *Cluster) mutate(widget *unstructured.Unstructured) {
	spec, hasSpec := widget.Object["spec"].(map[string]any)
	if !hasSpec {
		return
	}
	colour, _ := spec["colour"].(string)
	if colour == "" || c.operator.MutatesEachTime {
		spec["colour"] = colour + "grey"
	}
	if c.operator.MutationDropsNote {
		delete(spec, "note")
	}
}

func isTooLarge(object *unstructured.Unstructured) bool {
	size, _, _ := unstructured.NestedInt64(object.Object, "spec", "size")
	return size > 10 && object.GetDeletionTimestamp() == nil
}

var handlerPaths = map[string]string{webhooks.Validating: "/admit", webhooks.Mutating: "/mutate", webhooks.Conversion: "/convert"}

// reach makes a new connection for each call.
func (c *Cluster) reach(entry webhooks.Entry) error {
	endpoint, _ := entry.Endpoint()
	for _, pod := range c.podsBehind(endpoint) {
		if !objects.IsReady(pod) || c.served[pod.UID] == nil {
			continue
		}
		if err := assert.Trusted([]*x509.Certificate{c.served[pod.UID].Cert}, entry.Bundle(), endpoint.DNSName(), time.Now()); err != nil {
			return errors.New("x509: certificate signed by unknown authority")
		}
		if entry.Path() != handlerPaths[entry.Type()] {
			return errors.New("the server could not find the requested resource")
		}
		return nil
	}
	return errors.New("no endpoints available for service")
}
