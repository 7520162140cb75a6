package observe

import (
	"context"
	"crypto/x509"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// ReadinessWatch handshakes with every new pod as it turns Ready.
type ReadinessWatch struct {
	// Logs is told of each crash that the watch sees.
	Logs *LogKeeper

	observer  *Observer
	onRunning func(context.Context, *corev1.Pod)

	mutex     sync.Mutex
	idle      *sync.Cond
	underWay  int
	paused    bool
	sightings []webhooks.Sighting
	imagesRun map[string]bool
}

// WatchReadiness returns once the watch stands. It ends with ctx. It starts onRunning for each of those pods as it begins to run.
func (o *Observer) WatchReadiness(ctx context.Context, onRunning func(context.Context, *corev1.Pod)) (*ReadinessWatch, error) {
	watch := &ReadinessWatch{Logs: newLogKeeper(o), observer: o, onRunning: onRunning, imagesRun: map[string]bool{}}
	watch.idle = sync.NewCond(&watch.mutex)
	informer := coreinformers.NewFilteredPodInformer(o.client, "", 0, nil, func(options *metav1.ListOptions) {
		options.LabelSelector = notOwn.LabelSelector
	})
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(pod any, wasThere bool) {
			if !wasThere {
				watch.seen(ctx, &corev1.Pod{}, pod.(*corev1.Pod))
			}
		},
		UpdateFunc: func(old, pod any) { watch.seen(ctx, old.(*corev1.Pod), pod.(*corev1.Pod)) },
	})
	if err != nil {
		return nil, err
	}
	go informer.RunWithContext(ctx)
	if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		return nil, context.Cause(ctx)
	}
	return watch, nil
}

// SetPaused leaves out the pods that turn Ready from now on, or takes them in again. It returns when
// the handshakes under way have ended, so that a fault planted next cannot reach them.
func (w *ReadinessWatch) SetPaused(paused bool) {
	w.mutex.Lock()
	w.paused = paused
	w.mutex.Unlock()
	w.Drain()
}

// Drain returns when no handshake is under way.
func (w *ReadinessWatch) Drain() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for w.underWay > 0 {
		w.idle.Wait()
	}
}

// Sightings returns those so far on ports that have ever been a webhook's, which may be known only later.
func (w *ReadinessWatch) Sightings() (sightings []webhooks.Sighting) {
	w.Drain()
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, sighting := range w.sightings {
		known, isWebhook := w.observer.knownCAs(sighting.Endpoint)
		if isWebhook || sighting.Endpoint == (webhooks.Endpoint{}) {
			sighting.KnownCAs = known
			sightings = append(sightings, sighting)
		}
	}
	return sightings
}

func (w *ReadinessWatch) seen(ctx context.Context, old, pod *corev1.Pod) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	turnedReady := !objects.IsReady(old) && objects.IsReady(pod) && pod.DeletionTimestamp == nil
	isOperators := !w.observer.before[pod.UID] && w.observer.scope.Namespace(pod.Namespace)
	if !w.observer.before[pod.UID] {
		w.noteImages(pod)
	}
	if isOperators {
		w.Logs.noteCrash(ctx, old, pod)
	}
	if w.paused || !isOperators || objects.IsTask(pod) {
		return
	}
	if old.Status.Phase != corev1.PodRunning && pod.Status.Phase == corev1.PodRunning {
		go w.onRunning(ctx, pod)
	}
	if !turnedReady {
		return
	}
	w.underWay++
	go func() {
		sightings := w.sight(ctx, pod)
		w.addLogs(ctx, pod, sightings)
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.sightings = append(w.sightings, sightings...)
		w.underWay--
		w.idle.Broadcast()
	}()
}

// sight returns one sighting with no endpoint if the cluster could not be read.
func (w *ReadinessWatch) sight(ctx context.Context, pod *corev1.Pod) []webhooks.Sighting {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	client, seen := w.observer.client, webhooks.Sighting{Pod: pod.Name}
	seen.Startup = objects.LongestRun(pod, time.Now())
	services, err := client.CoreV1().Services(pod.Namespace).List(ctx, notOwn)
	if err != nil {
		return []webhooks.Sighting{{Pod: pod.Name, Err: err}}
	}
	var sightings []webhooks.Sighting
	var targets []int32
	for _, service := range services.Items {
		for _, port := range service.Spec.Ports {
			if target, _ := objects.TargetPort(port, pod); target != 0 && objects.Selects(&service, pod.Labels) {
				seen.Endpoint = webhooks.Endpoint{Namespace: service.Namespace, Name: service.Name, Port: port.Port}
				sightings, targets = append(sightings, seen), append(targets, target)
			}
		}
	}
	var handshakes sync.WaitGroup
	for i := range sightings {
		sighting := &sightings[i]
		handshakes.Go(func() {
			sighting.Chain, sighting.Err = w.greet(ctx, pod, targets[i], sighting.Endpoint)
			if errors.Is(sighting.Err, webhooks.ErrDemandsClientCert) {
				sighting.Err = nil // it serves, and served-chain-trusted judges whom
			}
			sighting.At = time.Now() // not earlier, or a leaf issued meanwhile would not be valid yet
		})
	}
	entries, err := w.observer.Entries(ctx)
	handshakes.Wait()
	if err != nil {
		return []webhooks.Sighting{{Pod: pod.Name, Err: err}}
	}
	// A pod that was told to stop meanwhile owes no answer.
	now, err := client.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && now.DeletionTimestamp != nil {
		sightings = slices.DeleteFunc(sightings, func(sighting webhooks.Sighting) bool { return sighting.Err != nil })
	}
	for i := range sightings {
		sightings[i].Entries = entries.InUse().Where(func(entry webhooks.Entry) bool {
			endpoint, _ := entry.Endpoint()
			return endpoint == sightings[i].Endpoint
		})
	}
	return sightings
}

// greet gives a pod that does not serve yet the same grace as a forced start does, so that no verdict depends on when the kubelet looked.
func (w *ReadinessWatch) greet(ctx context.Context, pod *corev1.Pod, port int32, endpoint webhooks.Endpoint) ([]*x509.Certificate, error) {
	chain, err := Handshake(ctx, w.observer.client, pod, port, endpoint.DNSName())
	if !errors.As(err, &refusal{}) || await.Pause(ctx, webhooks.StartGrace) != nil {
		return chain, err
	}
	return Handshake(ctx, w.observer.client, pod, port, endpoint.DNSName())
}

// addLogs keeps the evidence for the sightings that may fail ready-implies-serving, which judges them much later.
func (w *ReadinessWatch) addLogs(ctx context.Context, pod *corev1.Pod, sightings []webhooks.Sighting) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	read := sync.OnceValue(func() *objects.PodLogs { return w.observer.logsNow(ctx, pod) })
	for i, sighting := range sightings {
		backend := webhooks.Backend{Endpoint: sighting.Endpoint, Entries: sighting.Entries}
		isTrusted := sighting.Err == nil && len(sighting.Entries) > 0 && backend.Trusts(sighting.Chain, sighting.At) == nil
		if !isTrusted && w.hasRoomForLogs(sighting.Endpoint) {
			sightings[i].Logs = read()
		}
	}
}

// hasRoomForLogs counts by endpoint, so that a port for metrics, which fails every handshake, takes no webhook's room.
func (w *ReadinessWatch) hasRoomForLogs(endpoint webhooks.Endpoint) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	kept := lists.Count(w.sightings, func(sighting webhooks.Sighting) bool { return sighting.Endpoint == endpoint && sighting.Logs != nil })
	return kept < maxKeptPods
}
