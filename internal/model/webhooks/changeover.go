package webhooks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

// RouteWrite is a new state of an object on the way from an entry to a pod. A deletion has no content.
type RouteWrite struct {
	objects.Ref
	// Revision is the resourceVersion. The objects of one etcd share one counter, so it orders the writes of all these kinds.
	Revision uint64
	// At is when a watch reported the write.
	At time.Time

	Entries Entries
	Service *corev1.Service
	Slice   *discoveryv1.EndpointSlice
	Data    map[string][]byte // of a Secret
}

// Changeover is all that was seen while a release was applied over another, or over itself.
type Changeover struct {
	// Snapshots show what the pods served. The first is from before the release was applied.
	Snapshots []*Snapshot
	// Before are the objects as they were then. Writes are all their later states, by revision.
	Before, Writes []RouteWrite
}

// Unavoidable is NoGap's error for a gap that the platform or this cluster opens, whatever the operator does.
type Unavoidable string

func (u Unavoidable) Error() string { return string(u) }

// Began holds if the entries led to ready endpoints before the release was applied. Otherwise a gap is not that release's doing.
func (c Changeover) Began() error {
	state := c.firstState()
	if len(c.judged(state)) == 0 {
		return errors.New("no entry leads to a Service")
	}
	for _, entry := range c.judged(state) {
		if endpoint, _ := entry.Endpoint(); len(state.ready(endpoint)) == 0 {
			return fmt.Errorf("%s has no ready endpoint to begin with", endpoint)
		}
	}
	return nil
}

// NoGap holds if, after every write, each entry was there and led to a ready endpoint that it trusted.
func (c Changeover) NoGap() error {
	if err := c.Began(); err != nil {
		return err
	}
	var excused error
	state, leaves := c.firstState(), c.possibleChains()
	for i, write := range c.Writes {
		// All that follows may come of this, so the judgment ends here.
		if reason := c.ownerDropsSecret(write); reason != "" {
			return Unavoidable(reason + "; until then there was no gap")
		}
		before := state
		state = state.after(write)
		for _, err := range c.gapsIn(state, leaves) {
			if !errors.As(err, new(Unavoidable)) {
				return fmt.Errorf("a gap%s: %w", c.lasting(i, state, leaves), err)
			}
			excused = err
		}
		if err := c.overlapped(before, state, leaves); err != nil {
			return remedy.With(fmt.Errorf("a gap: %w", err), keepCertificateAdvice)
		}
	}
	return cmp.Or(remedy.With(c.trustedWhenSeen(), keepCertificateAdvice), excused)
}

// ownerDropsSecret says why a write is the deletion of a Secret that its owner is known to lose, or nothing.
func (c Changeover) ownerDropsSecret(write RouteWrite) string {
	for _, backend := range c.first().Backends {
		if write.Ref == backend.SecretRef() && write.Data == nil {
			return backend.Owner.LosesSecretAtUpgrade
		}
	}
	return ""
}

// Added lists the entries that came with the release. Their bundles are not judged: as at an install, an injector comes later.
func (c Changeover) Added() Entries { return c.last().Followed().Where(c.first().Followed().Lacks) }

// Unseen names the pods that were ready endpoints at some time, and had gone before a handshake could be made.
func (c Changeover) Unseen() (names []string) {
	state, leaves := c.firstState(), c.possibleChains()
	for _, write := range c.Writes {
		state = state.after(write)
		for _, entry := range c.judged(state) {
			endpoint, _ := entry.Endpoint()
			for _, pod := range state.ready(endpoint) {
				if len(leaves[podPort{endpoint, pod.UID}]) == 0 {
					names = lists.With(names, pod.Name)
				}
			}
		}
	}
	return names
}

func (c Changeover) first() *Snapshot { return c.Snapshots[0] }
func (c Changeover) last() *Snapshot  { return c.Snapshots[len(c.Snapshots)-1] }

func (c Changeover) firstState() routes {
	state := routes{}
	for _, write := range c.Before {
		state[write.Ref] = write
	}
	return state
}

// judged leaves out a new entry that leads to a new Service, which is a first install.
func (c Changeover) judged(state routes) Entries {
	return state.entries().Where(func(entry Entry) bool { return c.first().Followed().Has(entry) || c.first().BackendOf(entry) != nil })
}

// gapsIn lists what would make a call fail, or never be made, in one state.
func (c Changeover) gapsIn(state routes, leaves chains) (gaps []error) {
	present := c.judged(state)
	for _, entry := range c.first().Followed().Where(c.last().Followed().Has).Where(present.Lacks) {
		err := assert.Wanted(entry.String()+" to stay registered", "that it was removed and came back, and no call was made meanwhile")
		gaps = append(gaps, remedy.With(err, "Change a webhook configuration in place. Helm deletes and makes again one that is a hook."))
	}
	for _, entry := range present {
		endpoint, _ := entry.Endpoint()
		if len(state.ready(endpoint)) == 0 {
			gaps = append(gaps, c.whyNoEndpoint(entry, state))
		}
		if c.first().Followed().Has(entry) {
			gaps = append(gaps, c.untrusted(entry, state, leaves))
		}
	}
	return lists.Where(gaps, func(err error) bool { return err != nil })
}

// lasting says how long the gap took that a write opened, if a later one closed it.
func (c Changeover) lasting(index int, state routes, leaves chains) string {
	for _, write := range c.Writes[index+1:] {
		state = state.after(write)
		if len(c.gapsIn(state, leaves)) == 0 {
			return fmt.Sprintf(" of %.1fs", max(write.At.Sub(c.Writes[index].At).Seconds(), 0.1))
		}
	}
	return ""
}

// routes are the objects at one revision.
type routes map[objects.Ref]RouteWrite

func (r routes) after(write RouteWrite) routes {
	next := maps.Clone(r)
	next[write.Ref] = write
	return next
}

// entries lists those that are in use and lead to a Service, in a fixed order.
func (r routes) entries() (entries Entries) {
	for _, object := range r {
		for _, backend := range Group(object.Entries) {
			entries = append(entries, backend.Entries...)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.String(), b.String()), cmp.Compare(a.Holder.Name, b.Holder.Name))
	})
	return entries
}

// backend has only the Service and its port.
func (r routes) backend(endpoint Endpoint) *Backend {
	backend := &Backend{Endpoint: endpoint}
	if service := r[objects.Ref{Resource: objects.Services, Namespace: endpoint.Namespace, Name: endpoint.Name}].Service; service != nil {
		backend.UseService(service)
	}
	return backend
}

// ready lists the pods to which a call can go.
func (r routes) ready(endpoint Endpoint) (pods []corev1.ObjectReference) {
	backend := r.backend(endpoint)
	if backend.Exposed == nil {
		return nil
	}
	// A slice has the Service's ports under their names, and follows a renaming a moment later.
	hasPort := func(slice *discoveryv1.EndpointSlice) bool {
		return slices.ContainsFunc(slice.Ports, func(port discoveryv1.EndpointPort) bool {
			name := ptr.Deref(port.Name, "")
			isKnown := slices.ContainsFunc(backend.Service.Spec.Ports, func(known corev1.ServicePort) bool { return known.Name == name })
			return name == backend.Exposed.Name || !isKnown
		})
	}
	for _, object := range r {
		slice := object.Slice
		if slice == nil || object.Namespace != endpoint.Namespace || slice.Labels[discoveryv1.LabelServiceName] != endpoint.Name || !hasPort(slice) {
			continue
		}
		for _, target := range slice.Endpoints {
			if ptr.Deref(target.Conditions.Ready, true) {
				pods = append(pods, ptr.Deref(target.TargetRef, corev1.ObjectReference{}))
			}
		}
	}
	slices.SortFunc(pods, func(a, b corev1.ObjectReference) int { return cmp.Compare(a.Name, b.Name) })
	return pods
}
