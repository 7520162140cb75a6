package direct

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/admit"
	"github.com/hookproof/hookproof/internal/testing/testcluster"
	"github.com/hookproof/hookproof/internal/testing/testsite"
)

// pod has the handlers of widgets, and remembers their calls. A widget's note can tell them what to do.
type pod struct {
	mutex   sync.Mutex
	paths   []string
	reviews []admissionv1.AdmissionReview
}

func (p *pod) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.paths = append(p.paths, request.URL.Path)
	if request.URL.Path == "/convert" {
		convertWidget(response, request)
		return
	}
	var review admissionv1.AdmissionReview
	if json.NewDecoder(request.Body).Decode(&review) != nil {
		http.NotFound(response, request)
		return
	}
	p.reviews = append(p.reviews, review)
	var widget struct {
		Spec struct {
			Size         int
			Colour, Note string
		}
	}
	_ = json.Unmarshal(review.Request.Object.Raw, &widget) // a deletion has none
	answer := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	patch := func(field, value string) {
		answer.Patch, answer.PatchType = fmt.Appendf(nil, `[{"op": "add", "path": "/spec/%s", "value": %s}]`, field, value), new(admissionv1.PatchTypeJSONPatch)
	}
	switch path, spec := request.URL.Path, widget.Spec; {
	case path == "/mutate" && spec.Note == "spoil":
		patch("size", "-1")
	case path == "/mutate" && spec.Note == "bad patch":
		patch("no/such", "1")
	case path == "/mutate" && spec.Colour == "":
		patch("colour", `"grey"`)
	case path == "/mutate", path == "/first":
	case path != "/admit":
		http.NotFound(response, request)
		return
	case spec.Note == "hang up":
		response.WriteHeader(testcluster.HangUp)
		return
	case spec.Note == "other uid":
		answer.UID = "other"
	case spec.Note == "panic":
		answer.Allowed, answer.Result = false, &metav1.Status{Message: "panic: boom"}
	case spec.Size > 10:
		answer.Allowed, answer.Result = false, &metav1.Status{Message: "spec.size: too large"}
	}
	_ = json.NewEncoder(response).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: answer})
}

// convertWidget loses the note on the way to v2, and adds a field that no schema has.
func convertWidget(response http.ResponseWriter, request *http.Request) {
	var review apiextensionsv1.ConversionReview
	var widget unstructured.Unstructured
	if json.NewDecoder(request.Body).Decode(&review) != nil || widget.UnmarshalJSON(review.Request.Objects[0].Raw) != nil {
		return
	}
	widget.SetAPIVersion(review.Request.DesiredAPIVersion)
	spec := widget.Object["spec"].(map[string]any)
	from, to := "count", "size"
	if widget.GetAPIVersion() == "example.com/v2" {
		from, to = to, from
		delete(spec, "note")
	}
	spec[to], spec["stray"] = spec[from], true
	delete(spec, from)
	review.Request.Objects[0].Raw, _ = widget.MarshalJSON()
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, ConvertedObjects: review.Request.Objects, Result: metav1.Status{Status: metav1.StatusSuccess}}
	_ = json.NewEncoder(response).Encode(review)
}

type fixture struct {
	*Admitter
	pod       *pod
	cluster   *testcluster.Cluster
	manifests string
}

// installed takes pairs of old and new text for the manifests.
func installed(t *testing.T, edits ...string) *fixture {
	t.Helper()
	f := &fixture{pod: &pod{}, manifests: strings.NewReplacer(testcluster.WithAllHandlers...).Replace(testcluster.Manifests)}
	f.manifests = strings.NewReplacer(
		"    failurePolicy: Fail\n", "    failurePolicy: Fail\n    sideEffects: None\n    admissionReviewVersions: [v1]\n",
		"[CREATE, UPDATE]", "[CREATE, UPDATE, DELETE]",
		"properties: {size: {type: integer},", `x-kubernetes-validations: [{rule: "self.size >= oldSelf.size", message: it cannot shrink}], properties: {size: {type: integer, minimum: 0, default: 3},`,
	).Replace(f.manifests)
	f.manifests = strings.NewReplacer(edits...).Replace(f.manifests)
	f.cluster = testcluster.New(t, testcluster.Operator{Handler: f.pod})
	site := testsite.Site(t, f.cluster)
	f.cluster.Apply(f.manifests)
	f.Admitter = NewAdmitter(Settings{Server: admit.Admitter{Kube: f.cluster.Client, Namespace: "default"}, Entries: site.Observer.Entries})
	return f
}

func parse(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	parsed, err := objects.Parse([]byte(manifest))
	if err != nil {
		t.Fatal(err)
	}
	return parsed[0]
}

func widget(t *testing.T, version, spec string) *cases.Case {
	t.Helper()
	return &cases.Case{Object: parse(t, fmt.Sprintf("{apiVersion: example.com/%s, kind: Widget, metadata: {name: a}, spec: %s}", version, spec))}
}

func (f *fixture) try(t *testing.T, c *cases.Case) cases.Outcome {
	t.Helper()
	answers, err := f.Admit(t.Context(), cases.Request{Case: c, Unmask: true})
	if err != nil {
		t.Fatal(err)
	}
	return answers[0].Outcome
}

func TestADryRunEndsAsItDoesInTheAPIServer(t *testing.T) {
	f := installed(t)
	for _, test := range []struct {
		version, spec string
		verdict       cases.Verdict
		words         string
	}{
		{"v1", "{}", cases.Accepted, "map[colour:grey size:3]"},
		{"v1", "{size: 1, colour: null}", cases.Accepted, "map[colour:grey size:1]"},
		{"v2", "{count: 2, note: lost}", cases.Accepted, "map[colour:grey count:2]"},
		{"v1", "{size: 11}", cases.Denied, "spec.size: too large"},
		{"v2", "{count: 11}", cases.Denied, "spec.size: too large"},
		{"v1", "{count: 1}", cases.Refused, `Widget in version "v1" cannot be handled as a Widget: strict decoding error: unknown field "spec.count"`},
		{"v1", "{size: -1}", cases.Refused, `Widget.example.com "a" is invalid: spec.size: Invalid value: -1`},
		{"v1", "{note: spoil}", cases.Refused, "spec.size: Invalid value: -1"},
		{"v1", "{note: bad patch}", cases.Other, "Internal error occurred: add operation does not apply"},
		{"v1", "{note: panic}", cases.Panicked, "panic: boom"},
		{"v1", "{note: other uid}", cases.CallFailed, "received invalid webhook response: expected response.uid="},
		{"v1", "{note: hang up}", cases.CallFailed, `failed to call webhook: Post "https://webhook.widgets.svc:443/admit?timeout=10s": EOF`},
	} {
		got := f.try(t, widget(t, test.version, test.spec))
		if got.Verdict != test.verdict || !strings.Contains(got.Message+fmt.Sprint(got.Object["spec"]), test.words) {
			t.Errorf("%s %s: got %s, %v", test.version, test.spec, got, got.Object)
		}
		if !got.Direct || got.Unvalidated || got.Spoiled != (test.spec == "{note: spoil}") {
			t.Errorf("%s %s: got %+v", test.version, test.spec, got)
		}
	}
}

func TestAReviewIsADryRunOfTheHarnessInTheVersionThatIsAskedFor(t *testing.T) {
	f := installed(t, "admissionReviewVersions: [v1]", "admissionReviewVersions: [v9, v1beta1, v1]")
	got := f.try(t, widget(t, "v2", "{count: 1}"))
	if got.Verdict != cases.Accepted || fmt.Sprint(got.ChangedBy) != "[defaults.example.com]" || len(f.pod.reviews) != 2 {
		t.Fatalf("got %+v", got)
	}
	for _, review := range f.pod.reviews {
		request := review.Request
		got := fmt.Sprintln(review.APIVersion, *request.DryRun, request.UserInfo.Username, request.Namespace, request.Kind.Version, request.RequestKind.Version)
		if got != "admission.k8s.io/v1beta1 true admin default v1 v2\n" {
			t.Errorf("got %s", got)
		}
	}
}

func TestUpdatesAndDeletionsNeedNoStoredBase(t *testing.T) {
	f := installed(t)
	base := widget(t, "v1", "{size: 5}")
	if got := f.try(t, base.Update(widget(t, "v1", "{size: 4}").Object.Object)); got.Verdict != cases.Refused || !strings.Contains(got.Message, "it cannot shrink") {
		t.Errorf("shrinking: got %s", got)
	}
	grown := f.try(t, base.Update(widget(t, "v1", "{size: 6}").Object.Object))
	if fmt.Sprint(grown.Object["spec"]) != "map[colour:grey size:6]" || len(grown.ChangedBy) > 0 || (&unstructured.Unstructured{Object: grown.Object}).GetGeneration() != 2 {
		t.Errorf("growing: got %+v", grown)
	}
	f = installed(t, "path: /mutate", "path: /first")
	if got := f.try(t, &cases.Case{Object: base.Object, Base: base, Deletes: true}); got.Verdict != cases.Accepted {
		t.Errorf("deleting: got %s", got)
	}
	last := f.pod.reviews[len(f.pod.reviews)-1].Request
	if last.Operation != admissionv1.Delete || last.Object.Raw != nil || !strings.Contains(string(last.OldObject.Raw), `"size":5`) {
		t.Errorf("got %+v", last)
	}
}

func TestEntriesAreCalledAsTheAPIServerChoosesThem(t *testing.T) {
	const mutator = "  - name: defaults.example.com\n"
	first := func(more string) []string {
		return []string{mutator, `  - {name: first.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: widgets, name: webhook, path: /first}},
    rules: [{operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [widgets]}], ` + more + "}\n" + mutator}
	}
	for _, test := range []struct{ entry, version, spec, want string }{
		{"reinvocationPolicy: Never", "v1", "{}", "/first /mutate /admit"},
		{"reinvocationPolicy: IfNeeded", "v1", "{}", "/first /mutate /first /admit"},
		{"reinvocationPolicy: IfNeeded", "v1", "{colour: red}", "/first /mutate /admit"},
		{"objectSelector: {matchLabels: {a: b}}", "v1", "{}", "/mutate /admit"},
		{"namespaceSelector: {matchLabels: {a: b}}", "v1", "{}", "/mutate /admit"},
		{`matchConditions: [{name: a, expression: "object.spec.size == 3 && request.dryRun"}]`, "v1", "{}", "/first /mutate /admit"},
		{`matchConditions: [{name: a, expression: "object.spec.size == 3"}]`, "v1", "{size: 4}", "/mutate /admit"},
		{"matchPolicy: Exact", "v2", "{count: 1}", "/convert /mutate /convert /convert /admit /convert /convert"},
	} {
		f := installed(t, first(test.entry)...)
		got := f.try(t, widget(t, test.version, test.spec))
		if paths := strings.Join(f.pod.paths, " "); got.Verdict != cases.Accepted || paths != test.want {
			t.Errorf("%s, %s: got %s after %s", test.entry, test.spec, got, paths)
		}
	}
}

func TestAFailureThatIsIgnoredShowsOnlyWhenAskedFor(t *testing.T) {
	f := installed(t, "Policy: Fail", "Policy: Ignore", "/admit", "/other")
	c := widget(t, "v1", "{}")
	answers, err := f.Admit(t.Context(), cases.Request{Case: c}, cases.Request{Case: c, Unmask: true})
	if err != nil || answers[0].Verdict != cases.Accepted || !answers[1].Hidden || answers[1].Failure() != cases.NoHandler {
		t.Errorf("got %v, %v", answers, err)
	}
}

func TestWhatOnlyTheAPIServerCanServeHasNoLine(t *testing.T) {
	plain := widget(t, "v1", "{}")
	status := plain.Update(plain.Object.Object)
	status.Subresource = "status"
	for name, test := range map[string]struct {
		edits     []string
		forbidden []string
		request   cases.Request
	}{
		"a subresource":    {request: cases.Request{Case: status}},
		"a real creation":  {request: cases.Request{Verb: cases.Store, Case: plain}},
		"a URL":            {request: cases.Request{Case: plain}, edits: []string{"service: {namespace: widgets, name: webhook, path: /admit}", `url: "https://hookproof.invalid"`}},
		"the authorizer":   {request: cases.Request{Case: plain}, edits: []string{"sideEffects: None", `matchConditions: [{name: a, expression: "authorizer.path('/').check('get').allowed()"}]`}},
		"no right to pods": {request: cases.Request{Case: plain}, forbidden: []string{"pods"}},
	} {
		f := installed(t, test.edits...)
		f.cluster.Forbid(test.forbidden...)
		if _, err := f.Admit(t.Context(), test.request); !errors.Is(err, ErrNoLine) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOnlyTheEntrysBundleIsTrusted(t *testing.T) {
	f := installed(t)
	stranger, err := pki.NewCA("stranger", metav1.Now().AddDate(1, 0, 0))
	if err != nil {
		t.Fatal(err)
	}
	live := f.Entries
	f.Entries = func(ctx context.Context) (webhooks.Entries, error) {
		entries, err := live(ctx)
		for i := range entries {
			entries[i].ClientConfig.CABundle = pki.Encode(stranger.Cert)
		}
		return entries, err
	}
	if got := f.try(t, widget(t, "v1", "{}")); got.Failure() != cases.Untrusted || len(f.pod.paths) > 0 {
		t.Errorf("got %s", got)
	}
	f.Entries = live
	if got := f.try(t, widget(t, "v1", "{}")); got.Verdict != cases.Accepted {
		t.Errorf("once the bundle is right: got %s", got)
	}
}

func TestTheLineFollowsAPodThatIsReplaced(t *testing.T) {
	f := installed(t)
	c := widget(t, "v1", "{}")
	var requests []cases.Request
	for range 40 {
		requests = append(requests, cases.Request{Case: c})
	}
	for _, image := range []string{"widgets:v2", "widgets:v3"} {
		f.cluster.Apply(strings.Replace(f.manifests, "widgets:v2", image, 1))
		f.try(t, c) // it may meet the old pod's end
		answers, err := f.Admit(t.Context(), requests...)
		if err != nil {
			t.Fatal(err)
		}
		for _, answer := range answers {
			if answer.Verdict != cases.Accepted {
				t.Fatalf("%s: got %s", image, answer.Outcome)
			}
		}
	}
}

func TestALineKeepsItsConnectionsUnlessToldNotTo(t *testing.T) {
	f := installed(t)
	server, err := readyServer(t.Context(), f.cluster.Client, webhooks.Endpoint{Namespace: "widgets", Name: "webhook", Port: 443})
	if err != nil {
		t.Fatal(err)
	}
	line := NewLine(f.cluster.Client, server.Pod)
	defer line.Close()
	get := func(port int, isNew bool) error {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, fmt.Sprintf("https://pod:%d/readyz", port), nil)
		request.Close = isNew
		response, err := line.Do(t.Context(), request)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, response.Body)
		return errors.Join(err, response.Body.Close())
	}
	if err := errors.Join(get(9443, false), get(9443, false), get(9443, true), get(9443, false)); err != nil || line.tunnel.Dialled != 2 {
		t.Errorf("got %v, with %d connections", err, line.tunnel.Dialled)
	}
	if err := get(1, false); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("a closed port: got %v", err)
	}
	line.Close()
	if err := get(9443, false); err != nil {
		t.Errorf("after Close: got %v", err)
	}
}

func TestAVersionThatIsNotServedCanBeAskedFor(t *testing.T) {
	f := installed(t, "- name: v2\n      served: true", "- name: v2\n      served: false")
	entries, err := f.Entries(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	got, err := f.Convert(t.Context(), entries.OfType(webhooks.Conversion)[0], widget(t, "v1", "{size: 2}").Object.Object, "example.com/v2")
	if err != nil || fmt.Sprint(got["spec"]) != "map[count:2]" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestABuiltInKindGetsTheDefaultsOfItsExample(t *testing.T) {
	pod := func(spec string) *unstructured.Unstructured {
		return parse(t, "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: "+spec+"}")
	}
	strategy := builtIn{Defaulted{
		Sent:     pod("{hostname: h, containers: [{name: a}]}").Object,
		Returned: pod("{hostname: h, dnsPolicy: ClusterFirst, priority: 0, containers: [{name: a, imagePullPolicy: Always}], volumes: [{name: token}]}").Object,
	}}
	got := pod("{dnsPolicy: None, containers: [{name: b}, {name: c, imagePullPolicy: Never}], volumes: [{name: own}]}")
	want := pod(`{dnsPolicy: None, priority: 0, volumes: [{name: own}, {name: token}],
  containers: [{name: b, imagePullPolicy: Always, resources: {}}, {name: c, imagePullPolicy: Never, resources: {}}]}`)
	if err := strategy.decode(got); err != nil || !reflect.DeepEqual(got.Object["spec"], want.Object["spec"]) {
		t.Errorf("got %v, %v", got.Object["spec"], err)
	}
	if err := strategy.afterPatch(got); err != nil || !reflect.DeepEqual(got.Object["spec"], want.Object["spec"]) {
		t.Errorf("defaulted twice: got %v, %v", got.Object["spec"], err)
	}
	injected := pod("{containers: [{name: sidecar}]}")
	if err := strategy.afterPatch(injected); err != nil || !strings.Contains(fmt.Sprint(injected.Object), "imagePullPolicy:Always") {
		t.Errorf("a mutator's container: got %v, %v", injected.Object, err)
	}
	if err := strategy.decode(pod("{newerThanOurTypes: 1}")); !errors.Is(err, ErrNoLine) {
		t.Errorf("an unknown field: got %v", err)
	}
	if err := strategy.decode(pod("{overhead: {cpu: malformed}}")); err == nil || errors.Is(err, ErrNoLine) {
		t.Errorf("a malformed quantity: got %v", err)
	}
}

func TestAShortcutIsTakenOnlyWhereAHandshakeSucceeds(t *testing.T) {
	for _, row := range []struct {
		least, want uint16
		isOpen      bool
	}{{tls.VersionTLS12, tls.VersionTLS12, true}, {tls.VersionTLS13, tls.VersionTLS13, true}, {tls.VersionTLS12, 0, false}} {
		server := httptest.NewUnstartedServer(http.NotFoundHandler())
		server.TLS, server.Config.ErrorLog = &tls.Config{MinVersion: row.least}, log.New(io.Discard, "", 0)
		server.StartTLS()
		t.Cleanup(server.Close)
		if !row.isOpen {
			server.Close()
		}
		line := NewLine(nil, &corev1.Pod{Status: corev1.PodStatus{PodIP: "192.0.2.1"}})
		line.Shorten(t.Context(), func(context.Context, netip.AddrPort) (netip.AddrPort, error) {
			return netip.ParseAddrPort(server.Listener.Addr().String())
		}, 9443, "webhook")
		if _, isShortened := line.shortcuts[9443]; isShortened != row.isOpen {
			t.Errorf("%v: shortened is %t", row, isShortened)
		}
		if !row.isOpen {
			continue
		}
		response, err := line.Do(t.Context(), httptest.NewRequestWithContext(t.Context(), http.MethodGet, "https://pod:9443/", nil))
		if err != nil || response.TLS.Version != row.want || response.Body.Close() != nil {
			t.Errorf("%v: got %v and %v", row, response, err)
		}
	}
}
