package inspect

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/utils/ptr"

	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/pkg/assert"
)

func newFinding(entry webhooks.Entry) Finding {
	finding := Finding{Type: entry.Type(), Holder: entry.Holder.Name, Name: entry.Name, Status: Sound}
	finding.FailurePolicy = string(ptr.Deref(entry.FailurePolicy, ""))
	finding.Target = "https://" + entry.URL().Host // the path may hold a token
	if endpoint, inCluster := entry.Endpoint(); inCluster {
		finding.Target = fmt.Sprintf("%s/%s:%d", endpoint.Namespace, endpoint.Name, endpoint.Port)
	} else if entry.CallsAPIServer() {
		finding.Target = "default/kubernetes:443"
	}
	return finding
}

// judge follows one entry to its pods.
func (in *inspection) judge(ctx context.Context, i int) {
	entry, finding := in.entries[i], &in.Entries[i]
	*finding = newFinding(entry)
	if entry.Unused {
		finding.Status, finding.Cause = Listed, "never called, since its CRD has one version"
		return
	}
	if entry.CallsAPIServer() {
		finding.Status, finding.Cause = Listed, "the API server passes its calls on to an APIService, which was not read"
		return
	}
	backend, err := in.survey.Backend(ctx, entry)
	if errors.As(err, &observe.NotDialled{}) {
		finding.Status, finding.Cause = Listed, redact.Text(err.Error())
		return
	}
	if webhooks.HasClusterIP(backend) != nil {
		in.headless[i] = cmp.Or(backend.Service.CreationTimestamp.Time, time.Now())
	}
	finding.conclude(examine(backend, err, finding, time.Now()))
}

// conclude adds a cause, unless it is nil. Only a mismatch makes the entry broken.
func (f *Finding) conclude(err error) {
	if err == nil {
		return
	}
	cause := redact.Text(strings.ReplaceAll(err.Error(), "\n", "; "))
	switch isBroken := errors.As(err, new(*assert.Mismatch)); {
	case f.Status == Broken:
		cause = f.Cause + "; " + cause
	case !isBroken:
		f.Status = Unjudged
	case f.FailurePolicy == string(admissionv1.Ignore):
		f.Status, cause = Broken, cause+"; failurePolicy Ignore hides it, and requests go unchecked"
	default:
		f.Status = Broken
	}
	f.Cause = cause
}

// examine returns every fault that it finds: one that cannot be judged must not hide one that can.
func examine(backend *webhooks.Backend, unread error, finding *Finding, now time.Time) error {
	chain := webhooks.Walk(backend, now)
	if unread != nil {
		return errors.Join(unread, chain.First(webhooks.Trust))
	}
	problems := chain.Problems(webhooks.Route, webhooks.Served, webhooks.Trust)
	entry := backend.Entries[0]
	for _, server := range backend.Servers {
		if server.Err != nil {
			continue
		}
		ends, err := trustEnds(backend, entry, server.Chain, now)
		days := int(ends.Sub(now).Hours() / 24)
		if finding.DaysLeft == nil || days < *finding.DaysLeft {
			finding.DaysLeft = &days
		}
		if err == nil {
			finding.Pods++
		} else if backend.TrustsPublicCAs(entry) {
			problems = append(problems, fmt.Errorf("%s: the entry has no caBundle, and this host's CAs, which need not be the API server's, do not trust it: %w", server, err))
		}
	}
	return errors.Join(problems...)
}

// trustEnds returns when the last way of trusting a chain runs out, or if there is none, the leaf's own end.
func trustEnds(backend *webhooks.Backend, entry webhooks.Entry, chain []*x509.Certificate, now time.Time) (ends time.Time, err error) {
	now = pki.JudgedAt(now, slices.Concat(chain, pki.Parse(entry.Bundle()))...)
	options := x509.VerifyOptions{Intermediates: x509.NewCertPool(), DNSName: backend.ServerName(), CurrentTime: now}
	options.Intermediates.AppendCertsFromPEM(pki.Encode(chain[1:]...))
	if !backend.TrustsPublicCAs(entry) {
		options.Roots = x509.NewCertPool()
		options.Roots.AppendCertsFromPEM(entry.Bundle())
	}
	paths, err := chain[0].Verify(options)
	if err != nil {
		return chain[0].NotAfter, err
	}
	for _, path := range paths {
		first := slices.MinFunc(path, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
		if first.NotAfter.After(ends) {
			ends = first.NotAfter
		}
	}
	return ends, nil
}
