package subject

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Chains follows each backend from its CA to its entries, and says of each link what is wrong with it.
func (s *Subject) Chains(ctx context.Context, snapshot *probe.Snapshot) (chains []report.Chain) {
	for _, backend := range snapshot.Backends {
		authorities, _ := s.Owner.Authorities(ctx, s.Env(), backend) // unknown ones are left out
		chains = append(chains, chainOf(backend, authorities, s.Certificates.Secret != scenario.NoSecret, time.Now()))
	}
	return chains
}

func chainOf(backend *probe.Backend, authorities []*x509.Certificate, hasSecret bool, now time.Time) report.Chain {
	chain := report.Chain{Service: backend.DNSName()}
	link := func(kind, name, detail string, problem error) {
		chain.Links = append(chain.Links, report.Link{Kind: kind, Name: name, Detail: detail})
		if problem != nil {
			chain.Links[len(chain.Links)-1].Problem = problem.Error()
		}
	}
	until := func(certificate *x509.Certificate) string {
		return "until " + certificate.NotAfter.Format(time.DateOnly)
	}
	stored, current := backend.Chain(), backend.Current()
	var leafErr error
	if len(current) > 0 {
		leafErr = assert.ServesName(current[0], backend.DNSName(), now)
	}
	// A link is blamed only for its own fault, so a faulty leaf is not held against the bundles.
	trusts := func(bundle []byte) error {
		if len(current) == 0 || leafErr != nil {
			return nil
		}
		return assert.Trusted(current, bundle, "", now)
	}
	if len(authorities) > 0 {
		link("ca", pki.Describe(authorities...), until(authorities[0]), trusts(pki.Encode(authorities...)))
	}
	if len(current) > 0 {
		link("leaf", pki.Describe(current[0]), until(current[0]), leafErr)
	}
	if hasSecret && backend.Secret == nil {
		link("secret", cmp.Or(backend.SecretName, "none found"), "", SecretValid(backend))
	} else if hasSecret {
		link("secret", backend.SecretName, strings.Join(slices.Sorted(maps.Keys(backend.Secret.Data)), ", "),
			assert.KeyFits(backend.Stored(backend.Keys.Cert), backend.Stored(backend.Keys.Key)))
	}
	if len(backend.Servers) == 0 {
		link("pod", "none", "", routed(backend))
	}
	for _, server := range backend.Servers {
		detail, problem := "not serving", probe.Answers(server.Err)
		if problem == nil {
			if detail = "serves " + pki.Describe(server.Chain[0]); len(stored) > 0 {
				problem = assert.SameLeaf(server.Chain[0], stored[0])
			}
		}
		link("pod", server.Pod.Name, detail, cmp.Or(problem, mountProblem(server.Pod, backend.SecretName), assert.PodReady(server.Pod)))
	}
	for _, entry := range backend.Entries {
		link("entry", entry.Name, entry.Type()+", trusts "+pki.Describe(pki.Parse(entry.Bundle())...), trusts(entry.Bundle()))
	}
	return chain
}

func mountProblem(pod *corev1.Pod, secret string) (problem error) {
	for _, container := range pod.Spec.Containers {
		if len(objects.SecretMounts(pod, &container, secret)) > 0 {
			problem = cmp.Or(problem, assert.SecretMounted(pod, &container, secret))
		}
	}
	return problem
}

// Webhooks describes the entries as the API server has defaulted them, with one rule for each
// operation on each resource, so that the way in which they were grouped plays no part.
func Webhooks(snapshot *probe.Snapshot) (webhooks []report.Webhook) {
	for _, entry := range snapshot.Entries {
		if entry.Unused {
			continue
		}
		webhook := report.Webhook{Type: entry.Type(), Name: entry.Name, Path: "/"}
		if service := entry.ClientConfig.Service; service != nil && service.Path != nil {
			webhook.Path = cmp.Or(*service.Path, "/")
		} else if service == nil {
			if address, err := url.Parse(*entry.ClientConfig.URL); err == nil {
				webhook.Path = cmp.Or(address.Path, "/")
			}
		}
		if entry.FailurePolicy == nil {
			webhook.Rules = []string{"convert " + entry.Name}
		} else {
			webhook.FailurePolicy = string(*entry.FailurePolicy)
		}
		for _, rule := range entry.Rules {
			webhook.Rules = append(webhook.Rules, spellOut(rule)...)
		}
		slices.Sort(webhook.Rules)
		webhooks = append(webhooks, webhook)
	}
	return webhooks
}

func spellOut(rule admissionv1.RuleWithOperations) (rules []string) {
	scope := ""
	if rule.Scope != nil && *rule.Scope != admissionv1.AllScopes {
		scope = " (" + string(*rule.Scope) + ")"
	}
	for _, operation := range rule.Operations {
		for _, group := range rule.APIGroups {
			for _, version := range rule.APIVersions {
				for _, resource := range rule.Resources {
					rules = append(rules, fmt.Sprintf("%s %s %s%s", operation, schema.GroupVersion{Group: group, Version: version}, resource, scope))
				}
			}
		}
	}
	return rules
}

// Running maps the images of the operator's containers to the IDs that their node gives them.
func (s *Subject) Running(ctx context.Context) (map[string]string, error) {
	workloads, err := s.Observer.Workloads(ctx)
	if err != nil {
		return nil, err
	}
	pods, err := s.Observer.PodsOf(ctx, workloads...)
	running := map[string]string{}
	for _, pod := range pods {
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			for _, status := range objects.ContainerStatuses(pod) {
				if _, digest, found := strings.Cut(status.ImageID, "sha256:"); found && status.Name == container.Name {
					running[container.Image] = "sha256:" + digest
				}
			}
		}
	}
	return running, err
}
