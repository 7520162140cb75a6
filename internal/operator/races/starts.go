package races

import (
	"context"
	"errors"
	"net/netip"
	"net/url"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/platform/nodenet"
)

// Stage is a healthy operator, whose pods are about to be replaced.
type Stage struct {
	*observe.Site
	Snapshot *webhooks.Snapshot
	Reviews  []Review
	// OwnBundles has the backends whose pods alone can write their caBundles.
	OwnBundles map[webhooks.Endpoint]bool
	// FollowsLeaves has the new pods of those backends asked for their leaves after their starts too.
	FollowsLeaves bool
}

// Starts follows each pod that comes up behind a backend.
type Starts struct {
	// NotSlowed says why the new pods' requests to the API server are neither slowed nor held, or is nil.
	NotSlowed error

	stage    Stage
	api      *slowAPI
	undivert func(context.Context) error
	cancel   context.CancelFunc
	underWay sync.WaitGroup

	mutex     sync.Mutex
	followers []*follower
}

// WatchStarts begins to follow new pods. Their connections to the API server last until run ends. network is nil on somebody else's cluster.
func WatchStarts(ctx, run context.Context, stage Stage, network *nodenet.Network) (*Starts, error) {
	server, err := url.Parse(stage.Client.Config.Host)
	if err != nil {
		return nil, err
	}
	pods, err := stage.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	s := &Starts{stage: stage, api: newSlowAPI(server.Host)}
	s.NotSlowed = s.divert(ctx, run, network, pods.Items)
	ctx, s.cancel = context.WithCancel(ctx)
	for _, backend := range stage.Snapshot.Backends {
		if backend.Exposed == nil {
			continue
		}
		reviews := answeredBy(ctx, stage.Client, backend, stage.Reviews)
		s.underWay.Go(func() { s.watch(ctx, backend, reviews, pods.Items) })
	}
	return s, nil
}

func (s *Starts) divert(ctx, run context.Context, network *nodenet.Network, old []corev1.Pod) error {
	if network == nil {
		return errors.New("the cluster is not hookproof's own")
	}
	service, err := s.stage.Client.CoreV1().Services(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if err != nil {
		return err
	}
	address, err := netip.ParseAddr(service.Spec.ClusterIP)
	if err != nil {
		return err
	}
	var spared []netip.Addr
	for _, pod := range old {
		if own, err := netip.ParseAddr(pod.Status.PodIP); err == nil && !pod.Spec.HostNetwork {
			spared = append(spared, own)
		}
	}
	listener, undo, err := network.Divert(ctx, netip.AddrPortFrom(address, uint16(service.Spec.Ports[0].Port)), spared)
	if err != nil {
		return err
	}
	s.undivert = undo
	go s.api.serve(run, listener)
	return nil
}

// watch gives each new pod of a backend a follower as soon as it has a node, and keeps their copies of the pods up to date.
func (s *Starts) watch(ctx context.Context, backend *webhooks.Backend, reviews []Review, old []corev1.Pod) {
	followers := map[types.UID]*follower{}
	for _, pod := range old {
		followers[pod.UID] = nil
	}
	selector := metav1.ListOptions{LabelSelector: labels.Set(backend.Service.Spec.Selector).String()}
	for ctx.Err() == nil {
		changed := s.stage.Client.NextChange()
		pods, err := s.stage.Client.CoreV1().Pods(backend.Namespace).List(ctx, selector)
		for i := 0; err == nil && i < len(pods.Items); i++ {
			pod := &pods.Items[i]
			server, serves := backend.ServerIn(pod)
			known, isKnown := followers[pod.UID]
			switch {
			case known != nil:
				known.pod.Store(pod)
			case !isKnown && serves && pod.Spec.NodeName != "" && !objects.IsTask(pod):
				followers[pod.UID] = s.follow(ctx, backend, server, reviews)
			}
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(time.Second):
		}
	}
}

func (s *Starts) follow(ctx context.Context, backend *webhooks.Backend, server webhooks.Server, reviews []Review) *follower {
	f := &follower{Site: s.stage.Site, api: s.api, backend: backend, port: server.Port, reviews: reviews, ownsBundle: s.stage.OwnBundles[backend.Endpoint]}
	f.followsLeaf = s.stage.FollowsLeaves
	f.pod.Store(server.Pod)
	f.start = webhooks.Start{Endpoint: backend.Endpoint, Pod: server.Pod.Name, Reviews: len(reviews)}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.followers = append(s.followers, f)
	s.underWay.Go(func() { f.follow(ctx) })
	return f
}

// Seen returns what the new pods have said so far. One that was told to stop before it was decided is left out.
func (s *Starts) Seen() (starts []webhooks.Start) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, f := range s.followers {
		if start := f.seen(); start.IsDecided() || f.pod.Load().DeletionTimestamp == nil {
			starts = append(starts, start)
		}
	}
	return starts
}

// Stop lets the pods' requests through at full speed.
func (s *Starts) Stop(ctx context.Context) error {
	s.cancel()
	s.underWay.Wait()
	s.api.hurry()
	if s.undivert == nil {
		return nil
	}
	return s.undivert(ctx)
}
