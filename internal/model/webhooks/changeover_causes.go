package webhooks

import (
	"cmp"
	"fmt"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

// whyNoEndpoint is the error for an entry whose Service has no ready endpoint. It names the cause where that shows.
func (c Changeover) whyNoEndpoint(entry Entry, state routes) error {
	endpoint, _ := entry.Endpoint()
	gap := func(found, advice string) error {
		return remedy.With(assert.Wanted("a ready endpoint behind "+endpoint.String()+" throughout", "%s", found), advice)
	}
	const keepService = "Keep the Service's name and port across releases. To change them, ship the old and the new side by side for one release."
	now, before := state.backend(endpoint), c.first().Backend(endpoint)
	switch {
	case before == nil:
		return gap("that "+entry.String()+" was moved there before it had one", keepService)
	case now.Service == nil:
		return gap("that it was deleted while "+entry.String()+" led to it", keepService)
	case now.Exposed == nil:
		return gap(fmt.Sprintf("that it lost the port %d while %s led to it", endpoint.Port, entry), keepService)
	}
	selectsNow := func(server Server) bool { return objects.Selects(now.Service, server.Pod.Labels) }
	if before.Service != nil && len(before.Servers) > 0 && lists.Count(before.Servers, selectsNow) == 0 {
		from, to := before.Service.Spec.Selector, now.Service.Spec.Selector
		found := fmt.Sprintf("none, since its selector changed from %q to %q, which cut the old pods off", only(from, to), only(to, from))
		return gap(found, "Select only by labels that stay the same across releases, and leave the version out.")
	}
	const surge = "Use a Deployment with the strategy RollingUpdate and a maxUnavailable of 0, so that an old pod goes only once a new one is Ready."
	for _, workload := range c.last().Workloads {
		if !Serves([]*Backend{now}, workload) {
			continue
		}
		if workload.Resource == objects.DaemonSets && len(before.Servers) == 1 {
			return Unavoidable("a DaemonSet with one pod cannot be replaced without a gap; set `nodes: 2` in the scenario")
		}
		if reason := workload.whyAllPodsGo(); reason != "" {
			return gap(fmt.Sprintf("none, since %s %s", workload, reason), surge)
		}
	}
	return remedy.Unknown(assert.Wanted("a ready endpoint behind "+endpoint.String()+" throughout", "none"))
}

// only gives the labels of one selector that the other lacks.
func only(selector, other map[string]string) string {
	own := maps.Clone(selector)
	maps.DeleteFunc(own, func(key, value string) bool { return other[key] == value })
	return labels.Set(own).String()
}

// whyAllPodsGo says why a rollout ends every pod before a new one is Ready, or nothing.
func (w Workload) whyAllPodsGo() string {
	if w.Resource == objects.StatefulSets && w.Replicas == 1 {
		return "ends its one pod before it starts the next"
	}
	if w.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return "has the strategy Recreate"
	}
	rolling := w.Strategy.RollingUpdate
	if rolling == nil {
		return ""
	}
	none := new(intstr.FromInt32(0))
	// The API server has validated both.
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(rolling.MaxUnavailable, none), int(w.Replicas), false)
	surge, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(rolling.MaxSurge, none), int(w.Replicas), true)
	if surge == 0 {
		unavailable = max(unavailable, 1) // as the Deployment controller does, or it could never begin
	}
	if unavailable < int(w.Replicas) {
		return ""
	}
	return fmt.Sprintf("has a maxUnavailable of %d, and no more replicas than that", unavailable)
}
