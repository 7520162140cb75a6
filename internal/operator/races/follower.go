package races

import (
	"context"
	"crypto/x509"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/operator/direct"
	"github.com/hookproof/hookproof/pkg/assert"
)

const (
	probeEvery  = 30 * time.Millisecond
	reviewEvery = 100 * time.Millisecond
	// A handler that has taken a review and not answered within lookupTime may be waiting for the API server, which is no fault.
	lookupTime = 300 * time.Millisecond
)

// follower asks one new pod, on behalf of one backend.
type follower struct {
	*observe.Site
	api                     *slowAPI
	backend                 *webhooks.Backend
	port                    int32
	reviews                 []Review
	ownsBundle, followsLeaf bool
	pod                     atomic.Pointer[corev1.Pod]

	mutex sync.Mutex
	start webhooks.Start
}

func (f *follower) seen() webhooks.Start {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.start
}

func (f *follower) note(change func(*webhooks.Start)) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	change(&f.start)
}

// pause reports whether there is still something to ask.
func (f *follower) pause(ctx context.Context, period time.Duration) bool {
	return await.Pause(ctx, period) == nil && f.pod.Load().DeletionTimestamp == nil
}

// follow holds the pod's requests from the moment that its probes say yes. Whatever it still needs from the API server then never comes.
func (f *follower) follow(ctx context.Context) {
	line := direct.NewLine(f.Client, f.pod.Load())
	defer line.Close()
	for !(prober{f.Client, line}).saysYes(ctx, f.pod.Load()) {
		if !f.pause(ctx, probeEvery) {
			return
		}
	}
	release := f.api.hold()
	defer release()
	for !allRun(f.pod.Load()) {
		if !f.pause(ctx, probeEvery) {
			return
		}
	}
	f.note(func(start *webhooks.Start) { start.SaidYes = true })
	deadline := time.Now().Add(webhooks.StartGrace)
	for {
		// By when the attempt begins, so that a slow machine cannot shorten the grace.
		isLate := time.Now().After(deadline)
		awaitsBundle, err := f.ask(ctx, line, release)
		switch {
		case err == nil:
			f.note(func(start *webhooks.Start) { start.Answered = true })
			release()
			f.followLeaf(ctx)
			return
		case !f.pause(ctx, reviewEvery):
			return
		case !isPodsFault(err):
			f.note(func(start *webhooks.Start) { start.Err = err })
		case isLate && f.seen().Failure == nil:
			f.note(func(start *webhooks.Start) { start.Failure, start.AwaitsBundle = err, awaitsBundle })
			release()
		}
	}
}

// followLeaf holds the pod's requests whenever it serves another leaf, so that a bundle which it writes only afterwards is seen to be late.
func (f *follower) followLeaf(ctx context.Context) {
	var last *x509.Certificate
	for f.followsLeaf && f.ownsBundle && f.pause(ctx, probeEvery) {
		chain, _ := observe.Handshake(ctx, f.Client, f.pod.Load(), f.port, f.backend.DNSName()) // the traffic shows a pod that is down
		if len(chain) == 0 || chain[0].Equal(last) {
			continue
		}
		release := f.api.hold()
		_, err := f.trust(ctx, chain)
		release()
		if isPodsFault(err) {
			f.note(func(start *webhooks.Start) { start.EarlyLeaf = err })
			return
		}
		last = chain[0]
	}
}

func allRun(pod *corev1.Pod) bool {
	statuses := pod.Status.ContainerStatuses
	return len(statuses) == len(pod.Spec.Containers) && !slices.ContainsFunc(statuses, func(status corev1.ContainerStatus) bool { return status.State.Running == nil })
}

// ask returns nil if the pod presents a trusted chain, and answers each review on a new connection.
func (f *follower) ask(ctx context.Context, line *direct.Line, release func()) (awaitsBundle bool, err error) {
	chain, err := observe.Handshake(ctx, f.Client, f.pod.Load(), f.port, f.backend.DNSName())
	if err != nil && !errors.Is(err, webhooks.ErrDemandsClientCert) {
		return false, err
	}
	trusted, err := f.trust(ctx, chain)
	if err != nil {
		return f.ownsBundle, err
	}
	line.Close() // for new connections
	defer time.AfterFunc(lookupTime, release).Stop()
	for _, review := range f.reviews {
		review.Entry.ClientConfig.CABundle = trusted
		if err := review.send(ctx, line, f.port); err != nil {
			return false, err
		}
	}
	return false, nil
}

// trust returns a bundle that verifies the chain. A caBundle that somebody else writes may be late, so there the Secret's CA stands in for it.
func (f *follower) trust(ctx context.Context, chain []*x509.Certificate) ([]byte, error) {
	entries, err := f.Observer.Entries(ctx)
	if err != nil {
		return nil, err
	}
	now := webhooks.Backend{Endpoint: f.backend.Endpoint}
	var known []*x509.Certificate
	for _, entry := range entries.InUse() {
		if endpoint, _ := entry.Endpoint(); endpoint == now.Endpoint {
			now.Entries, known = append(now.Entries, entry), append(known, pki.Parse(entry.Bundle())...)
		}
	}
	if f.ownsBundle && len(now.Entries) > 0 {
		return pki.Encode(known...), now.Trusts(chain, time.Now())
	}
	secrets, err := f.Client.CoreV1().Secrets(f.backend.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, secret := range secrets.Items {
		if secret.Name == f.backend.SecretName || f.backend.CASecret != nil && secret.Name == f.backend.CASecret.Name {
			for _, value := range secret.Data {
				known = append(known, pki.Parse(value)...)
			}
		}
	}
	bundle := pki.Encode(append(known, f.backend.Authorities...)...)
	return bundle, assert.Trusted(chain, bundle, f.backend.DNSName(), time.Now())
}
