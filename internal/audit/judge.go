package audit

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/internal/redact"
	"github.com/hookproof/hookproof/pkg/assert"
)

// unvisited is why an entry is only listed.
type unvisited string

func (u unvisited) Error() string { return string(u) }

// server is one place that answers for an entry.
type server struct {
	name  string
	chain []*x509.Certificate
	err   error
}

func (s *survey) judge(ctx context.Context, entry probe.Entry) Finding {
	finding := Finding{Type: entry.Type(), Holder: entry.Holder.Name, Name: entry.Name, Status: Sound}
	if entry.FailurePolicy != nil {
		finding.FailurePolicy = string(*entry.FailurePolicy)
	}
	endpoint, inCluster := entry.Endpoint()
	if finding.Target = fmt.Sprintf("%s/%s:%d", endpoint.Namespace, endpoint.Name, endpoint.Port); !inCluster {
		// The path may hold a token.
		finding.Target = "https://" + addressOf(entry).Host
	}
	err := s.examine(ctx, entry, &finding)
	switch {
	case err == nil:
		return finding
	case errors.As(err, new(*assert.Mismatch)):
		if finding.Status = Broken; finding.FailurePolicy == "Ignore" {
			err = fmt.Errorf("%w; failurePolicy Ignore hides it, and requests go unchecked", err)
		}
	case errors.As(err, new(unvisited)):
		finding.Status = Listed
	default:
		finding.Status = Unjudged
	}
	finding.Cause = redact.Text(strings.ReplaceAll(err.Error(), "\n", "; "))
	return finding
}

func addressOf(entry probe.Entry) *url.URL {
	if entry.ClientConfig.URL != nil {
		if address, err := url.Parse(*entry.ClientConfig.URL); err == nil {
			return address
		}
	}
	return &url.URL{} // the API server stores no such entry
}

// examine returns every fault that it finds: one that cannot be judged must not hide one that can.
func (s *survey) examine(ctx context.Context, entry probe.Entry, finding *Finding) error {
	if entry.Unused {
		return unvisited("never called, since its CRD has one version")
	}
	servers, dnsName, err := s.serversOf(ctx, entry)
	if errors.As(err, new(unvisited)) {
		return err
	}
	_, inCluster := entry.Endpoint()
	// Without a bundle the API server goes by its host's CAs, which sign for no Service.
	public := !inCluster && len(entry.Bundle()) == 0
	if !public {
		if bundleErr := usable(entry.Bundle()); bundleErr != nil {
			return errors.Join(err, bundleErr)
		}
	}
	errs := []error{err}
	for _, server := range servers {
		ends, err := verify(server, entry.Bundle(), public, dnsName)
		if !ends.IsZero() {
			if days := int(time.Until(ends).Hours() / 24); finding.DaysLeft == nil || days < *finding.DaysLeft {
				finding.DaysLeft = &days
			}
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", server.name, err))
		} else {
			finding.Pods++
		}
	}
	return errors.Join(errs...)
}

func usable(bundle []byte) error {
	authorities := pki.Parse(bundle)
	switch {
	case len(bundle) == 0:
		return assert.Wanted("a caBundle", "an empty one")
	case len(authorities) == 0:
		return assert.Wanted("a caBundle", "one with no certificate in it")
	case !slices.ContainsFunc(authorities, func(ca *x509.Certificate) bool { return time.Now().Before(ca.NotAfter) }):
		return assert.Wanted("a CA that is in date", "a caBundle that expired on %s", authorities[0].NotAfter.Format(time.DateOnly))
	}
	return nil
}

// verify also returns when the server's trust ends.
func verify(server server, bundle []byte, public bool, dnsName string) (ends time.Time, err error) {
	if err := probe.Answers(server.err); err != nil {
		return time.Time{}, err
	}
	leaf := server.chain[0]
	if err := assert.ServesName(leaf, dnsName, time.Now()); err != nil {
		return leaf.NotAfter, err
	}
	options := x509.VerifyOptions{Intermediates: x509.NewCertPool()}
	options.Intermediates.AppendCertsFromPEM(pki.Encode(server.chain[1:]...))
	if !public {
		if err := assert.Trusted(server.chain, bundle, dnsName, time.Now()); err != nil {
			return leaf.NotAfter, err
		}
		options.Roots = x509.NewCertPool()
		options.Roots.AppendCertsFromPEM(bundle)
	}
	paths, err := leaf.Verify(options)
	if err != nil {
		return leaf.NotAfter, fmt.Errorf("the entry has no caBundle, and this host's CAs, which need not be the API server's, do not trust it: %w", err)
	}
	for _, path := range paths {
		if first := slices.MinFunc(path, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }); first.NotAfter.After(ends) {
			ends = first.NotAfter
		}
	}
	return ends, nil
}
