package races

import (
	"context"
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/hookproof/hookproof/internal/operator/direct"
	"github.com/hookproof/hookproof/internal/testing/testcluster"
	"github.com/hookproof/hookproof/internal/testing/testsite"
)

func TestRequestsAreDelayedAndHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newSlowAPI("")
		took := func(isRequest bool) time.Duration {
			began := time.Now()
			if _, err := (gate{t.Context(), api, io.Discard, isRequest}).Write([]byte("x")); err != nil {
				t.Fatal(err)
			}
			return time.Since(began)
		}
		if request, answer := took(true), took(false); request != requestDelay || answer != 0 {
			t.Errorf("a request took %s, and an answer %s", request, answer)
		}
		time.AfterFunc(time.Second, api.hold())
		time.AfterFunc(2*time.Second, api.hold())
		if held := took(false); held != 2*time.Second {
			t.Errorf("under two holds, an answer took %s", held)
		}
		api.hold()
		if held := took(true); held != longestHold {
			t.Errorf("under a hold that nobody released, a request took %s", held)
		}
		api.hurry()
		if request := took(true); request != 0 {
			t.Errorf("afterwards a request took %s", request)
		}
	})
}

func TestBytesPassBothWays(t *testing.T) {
	var listeners [2]net.Listener
	for i := range listeners {
		var err error
		if listeners[i], err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			t.Fatal(err)
		}
	}
	server := &http.Server{Handler: http.NotFoundHandler(), ReadHeaderTimeout: time.Minute}
	t.Cleanup(func() { _ = server.Close() })
	go func() { _ = server.Serve(listeners[0]) }()
	go newSlowAPI(listeners[0].Addr().String()).serve(t.Context(), listeners[1])
	response, err := http.Get("http://" + listeners[1].Addr().String())
	if err != nil || response.StatusCode != http.StatusNotFound || response.Body.Close() != nil {
		t.Errorf("got %v and %v", response, err)
	}
}

// installed has one pod, which answers 200 at /yes for the right header, and 503 elsewhere.
func installed(t *testing.T) Stage {
	t.Helper()
	cluster := testcluster.New(t, testcluster.Operator{Handler: http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if request.URL.Path != "/yes" || request.Header.Get("Asker") != "kubelet" {
			response.WriteHeader(http.StatusServiceUnavailable)
		}
	})})
	site := testsite.Site(t, cluster)
	cluster.Apply(testcluster.Manifests)
	snapshot, err := site.Observer.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return Stage{Site: site, Snapshot: snapshot}
}

func TestProbesAreAskedAsTheKubeletWould(t *testing.T) {
	stage := installed(t)
	get := func(path string, port intstr.IntOrString) *corev1.Probe {
		action := &corev1.HTTPGetAction{Scheme: corev1.URISchemeHTTPS, Path: path, Port: port, HTTPHeaders: []corev1.HTTPHeader{{Name: "Asker", Value: "kubelet"}}}
		return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: action}, InitialDelaySeconds: 60}
	}
	open, closed := intstr.FromString("webhook"), intstr.FromInt32(1)
	for name, test := range map[string]struct {
		startup, readiness     *corev1.Probe
		isInitialized, saysYes bool
	}{
		"it succeeds":             {readiness: get("yes", open), saysYes: true},
		"it fails":                {readiness: get("/no", open)},
		"its port is closed":      {readiness: get("/yes", closed)},
		"the startup probe fails": {startup: get("/no", open), readiness: get("/yes", open)},
		"a socket is closed":      {readiness: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: closed}}}},
		"there is none":           {isInitialized: true, saysYes: true},
		"an init container runs":  {},
	} {
		pod := stage.Snapshot.Pods()[0].DeepCopy()
		pod.Status.Conditions = nil
		if test.isInitialized {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodInitialized, Status: corev1.ConditionTrue}}
		}
		container := &pod.Spec.Containers[0]
		container.StartupProbe, container.ReadinessProbe = test.startup, test.readiness
		container.Ports = []corev1.ContainerPort{{Name: "webhook", ContainerPort: 9443}}
		line := direct.NewLine(stage.Client, pod)
		if got := (prober{stage.Client, line}).saysYes(t.Context(), pod); got != test.saysYes {
			t.Errorf("%s: got %t", name, got)
		}
		line.Close()
	}
}

func TestAPodThatSaysYesMustAnswer(t *testing.T) {
	stage := installed(t)
	backend := stage.Snapshot.Backends[0]
	entry := backend.Entries[0]
	entry.AdmissionReviewVersions = []string{"v1"}
	for name, test := range map[string]struct {
		port    int32
		reviews []Review
		answers bool
	}{
		"it serves":                   {port: 9443, answers: true},
		"it does not listen":          {port: 1},
		"it listens, with no handler": {port: 9443, reviews: []Review{{entry, &admissionv1.AdmissionRequest{}}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := &follower{Site: stage.Site, api: newSlowAPI(""), backend: backend, port: test.port, reviews: test.reviews}
			f.pod.Store(backend.Servers[0].Pod)
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			go f.follow(ctx)
			err := stage.Client.Await(ctx, "a decision", time.Minute, func(context.Context) error {
				if !f.seen().IsDecided() {
					return io.ErrNoProgress
				}
				return nil
			})
			if got := f.seen(); err != nil || got.Answered != test.answers || (got.Failure == nil) != test.answers {
				t.Errorf("got %+v and %v", got, err)
			}
		})
	}
}

func TestAPodThatEndsAtOnceIsSeenToDoSo(t *testing.T) {
	stage := installed(t)
	if stops := WatchStops(t.Context(), stage)(); len(stops) > 0 {
		t.Errorf("with no deletion, got %v", stops)
	}
	finish := WatchStops(t.Context(), stage)
	pod := stage.Snapshot.Pods()[0]
	if err := stage.Client.CoreV1().Pods(pod.Namespace).Delete(t.Context(), pod.Name, metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	if stops := finish(); len(stops) != 1 || stops[0].Failure == "" || stops[0].Answered > 0 {
		t.Errorf("got %+v", stops)
	}
}
