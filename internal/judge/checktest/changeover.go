package checktest

import (
	"cmp"
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// WatchChangeover records the state at its start, at each call of Moment, and at its end.
func (e *Extras) WatchChangeover(_ context.Context, start *webhooks.Snapshot) (check.EndChangeover, error) {
	e.o.changeover = &webhooks.Changeover{Snapshots: []*webhooks.Snapshot{start}, Before: e.o.routeWrites()}
	return func(context.Context) (webhooks.Changeover, error) {
		e.o.Moment()
		seen := *e.o.changeover
		e.o.changeover = nil
		return seen, cmp.Or(e.o.request(), e.Missed)
	}, e.o.request()
}

// Moment shows the present state to the watch of a changeover, if there is one.
func (s *State) Moment() {
	if s.changeover != nil {
		s.changeover.Snapshots = append(s.changeover.Snapshots, s.Snapshot())
		s.changeover.Writes = append(s.changeover.Writes, s.routeWrites()...)
	}
}

// routeWrites writes the Secret, the Service, its EndpointSlice and the configuration, in that order.
func (s *State) routeWrites() []webhooks.RouteWrite {
	slice := &discoveryv1.EndpointSlice{Ports: []discoveryv1.EndpointPort{{}}}
	slice.Labels = map[string]string{discoveryv1.LabelServiceName: s.Endpoint.Name}
	for _, server := range s.Pods {
		if s.Service != nil && objects.Selects(s.Service, server.Pod.Labels) {
			slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{
				TargetRef:  &corev1.ObjectReference{Name: server.Pod.Name, UID: server.Pod.UID},
				Conditions: discoveryv1.EndpointConditions{Ready: new(objects.IsReady(server.Pod))},
			})
		}
	}
	namespace, name, now := s.Endpoint.Namespace, s.Endpoint.Name, time.Now()
	return []webhooks.RouteWrite{
		{At: now, Ref: objects.SecretRef(namespace, SecretName), Data: maps.Clone(s.Secret)},
		{At: now, Ref: objects.Ref{Resource: objects.Services, Namespace: namespace, Name: name}, Service: s.Service.DeepCopy()},
		{At: now, Ref: objects.Ref{Resource: objects.EndpointSlices, Namespace: namespace, Name: name}, Slice: slice},
		{At: now, Ref: s.Entry("").Holder, Entries: s.Snapshot().Entries},
	}
}
