package audit

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/internal/redact"
	"github.com/hookproof/hookproof/internal/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

func judge(ctx context.Context, survey *observe.Survey, entry webhooks.Entry) Finding {
	finding := Finding{Type: entry.Type(), Holder: entry.Holder.Name, Name: entry.Name, Status: Sound}
	if entry.FailurePolicy != nil {
		finding.FailurePolicy = string(*entry.FailurePolicy)
	}
	finding.Target = "https://" + entry.URL().Host // the path may hold a token
	if endpoint, inCluster := entry.Endpoint(); inCluster {
		finding.Target = fmt.Sprintf("%s/%s:%d", endpoint.Namespace, endpoint.Name, endpoint.Port)
	}
	if entry.Unused {
		finding.Status, finding.Cause = Listed, "never called, since its CRD has one version"
		return finding
	}
	backend, err := survey.Backend(ctx, entry)
	if errors.As(err, &observe.NotDialled{}) {
		finding.Status, finding.Cause = Listed, redact.Text(err.Error())
		return finding
	}
	err = examine(backend, err, &finding, time.Now())
	if err == nil {
		return finding
	}
	finding.Status = Unjudged
	if errors.As(err, new(*assert.Mismatch)) {
		finding.Status = Broken
	}
	if finding.Status == Broken && entry.FailsOpen() {
		err = fmt.Errorf("%w; failurePolicy Ignore hides it, and requests go unchecked", err)
	}
	finding.Cause = redact.Text(strings.ReplaceAll(err.Error(), "\n", "; "))
	return finding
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
