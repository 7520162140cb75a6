package check

import (
	"cmp"
	"crypto/x509"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/report"
)

// Timeline puts the traffic's gaps beside each change, at the time when a watch reported it. Only
// what the pods served comes from the snapshots. It is nil without traffic.
func (r *Record) Timeline() *report.Timeline {
	if r.Traffic == nil {
		return nil
	}
	timeline, _ := r.Traffic.summarize()
	timeline.Started = r.Traffic.Began
	c := changes{record: r, last: map[[2]string]string{}}
	for _, pod := range r.Start.Pods() {
		c.add(r.Start.At, "pod", pod.Name, webhooks.StateOf(pod), webhooks.StateOf(pod))
	}
	for _, change := range r.PodChanges {
		c.add(change.At, "pod", change.Name, change.State, change.State)
	}
	for _, backend := range r.Start.Backends {
		c.addServed(backend)
		c.addWrites(backend)
	}
	timeline.Events = append(timeline.Events, c.events...)
	slices.SortStableFunc(timeline.Events, func(a, b report.Event) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return timeline
}

// changes gathers the events in which a subject's detail differs from its last.
type changes struct {
	record *Record
	last   map[[2]string]string
	events []report.Event
}

func (c *changes) add(at time.Time, kind, subject, state, detail string) {
	if key := [2]string{kind, subject}; c.last[key] != detail {
		c.last[key] = detail
		c.events = append(c.events, report.Event{Seconds: c.record.Traffic.seconds(at), Kind: kind, Subject: subject, State: state, Detail: detail})
	}
}

func (c *changes) addServed(start *webhooks.Backend) {
	for _, snapshot := range append([]*webhooks.Snapshot{c.record.Start}, c.record.Snapshots...) {
		backend := snapshot.Backend(start.Endpoint)
		if backend == nil {
			continue
		}
		for _, server := range backend.Servers {
			if server.Err == nil {
				c.add(server.At, "served", server.Pod.Name, c.leafState(start, server.Chain), "serves "+pki.Describe(server.Chain[0]))
			}
		}
	}
}

func (c *changes) addWrites(start *webhooks.Backend) {
	secret := func(at time.Time, data map[string][]byte) {
		chain := pki.Parse(data[start.Keys.Cert])
		c.add(at, "secret", start.SecretName, c.leafState(start, chain), "chain "+pki.Describe(chain...)+"; CA "+pki.Describe(pki.Parse(data[start.Keys.CA])...))
	}
	bundles := func(at time.Time, entries webhooks.Entries) {
		for _, before := range start.Entries {
			if now, found := entries.Find(before); found {
				trusted := pki.Parse(now.Bundle())
				c.add(at, "bundle", now.Name, bundleState(pki.Parse(before.Bundle()), trusted), pki.Describe(trusted...))
			}
		}
	}
	if start.Secret != nil {
		secret(c.record.Start.At, start.Secret.Data)
	}
	bundles(c.record.Start.At, start.Entries)
	for _, write := range c.record.Writes {
		after := cmp.Or(write.After, &webhooks.Content{})
		if write.Ref == start.SecretRef() && !start.LeafInMemory {
			secret(write.At, after.Data)
		}
		bundles(write.At, after.Entries)
	}
}

func (c *changes) leafState(start *webhooks.Backend, chain []*x509.Certificate) string {
	switch {
	case len(chain) == 0:
		return "no leaf"
	case pki.Contains(start.Leaves(), chain[0]):
		return "old leaf"
	case pki.Contains(c.record.Planted(), chain[0]):
		return "aged leaf"
	}
	return "new leaf"
}

func bundleState(before, now []*x509.Certificate) string {
	added := len(pki.Without(now, before))
	switch {
	case len(now) == 0:
		return "empty"
	case added == 0:
		return "old CA"
	case added == len(now):
		return "new CA"
	}
	return "old and new CA"
}
